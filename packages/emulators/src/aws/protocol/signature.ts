import { createHash, createHmac } from "node:crypto";
import { AwsException } from "./exception.ts";

const AUTHORIZATION =
  /^AWS4-HMAC-SHA256 Credential=([^/]+)\/(\d{8}\/[^/]+\/[^/]+\/aws4_request), ?SignedHeaders=([^,]+), ?Signature=(\w+)$/;
const MOST_SKEW_MS = 5 * 60 * 1000;

export interface AccessKey {
  readonly secretAccessKey: string;
  readonly sessionToken?: string | undefined;
  readonly expired?: boolean | undefined;
}

const sha256 = (data: string | Buffer): string => createHash("sha256").update(data).digest("hex");
const hmac = (key: string | Buffer, data: string): Buffer => createHmac("sha256", key).update(data).digest();
const encode = (text: string): string =>
  encodeURIComponent(text).replace(/[!'()*]/g, (char) => `%${char.charCodeAt(0).toString(16).toUpperCase()}`);

/** Checks a request's Signature Version 4, body included. */
export function verifySignature(
  request: Request,
  body: Buffer,
  { region, keys }: { region: string; keys: ReadonlyMap<string, AccessKey> },
): void {
  const [, keyId, scope = "", signedHeaders = "", signature] =
    AUTHORIZATION.exec(request.headers.get("authorization") ?? "") ?? [];
  if (!keyId) throw new AwsException("MissingAuthenticationTokenException", "Missing Authentication Token");
  const key = keys.get(keyId);
  if (!key || key.sessionToken !== (request.headers.get("x-amz-security-token") ?? undefined)) {
    throw new AwsException("UnrecognizedClientException", "The security token included in the request is invalid.");
  }
  if (key.expired) {
    throw new AwsException("ExpiredTokenException", "The security token included in the request is expired");
  }
  const time = request.headers.get("x-amz-date") ?? "";
  const signedAt = Date.parse(time.replace(/^(....)(..)(..T..)(..)/, "$1-$2-$3:$4:"));
  if (!(Math.abs(Date.now() - signedAt) <= MOST_SKEW_MS)) {
    throw new AwsException("InvalidSignatureException", `Signature expired: ${time} is not within 5 minutes of now`);
  }
  if (scope !== `${time.slice(0, 8)}/${region}/bedrock-agentcore/aws4_request`) {
    throw new AwsException("InvalidSignatureException", `Credential should be scoped to ${region}/bedrock-agentcore.`);
  }
  const canonical = canonicalRequest(request, body, signedHeaders);
  const signingKey = scope.split("/").reduce<string | Buffer>(hmac, `AWS4${key.secretAccessKey}`);
  if (hmac(signingKey, ["AWS4-HMAC-SHA256", time, scope, sha256(canonical)].join("\n")).toString("hex") === signature) {
    return;
  }
  // As on AWS, this message holds the session token.
  throw new AwsException(
    "InvalidSignatureException",
    "The request signature we calculated does not match the signature you provided.\n\n" +
      `The Canonical String for this request should have been\n'${canonical}'`,
  );
}

function canonicalRequest({ method, url, headers }: Request, body: Buffer, signedHeaders: string): string {
  const { pathname, searchParams } = new URL(url);
  searchParams.sort();
  return [
    method,
    // The path is encoded a second time.
    pathname.split("/").map(encode).join("/"),
    [...searchParams].map((pair) => pair.map(encode).join("=")).join("&"),
    ...signedHeaders.split(";").map((name) => `${name}:${headers.get(name)?.replace(/\s+/g, " ")}`),
    "",
    signedHeaders,
    sha256(body),
  ].join("\n");
}
