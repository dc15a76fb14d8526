import { createVerify, generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

export interface TokenService extends Disposable {
  readonly url: string;
  /** A service account's key file. */
  readonly key: object;
  /** A file for GOOGLE_APPLICATION_CREDENTIALS, of the one kind of login whose token service can be chosen. */
  readonly login: object;
}

/** Stands in for Google's: gives the token only for the login's refresh token, or for a claim that the key has signed. */
export async function startTokenService(accessToken: string, project: string): Promise<TokenService> {
  const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const refreshToken = randomUUID();
  const isGenuine = (form: URLSearchParams): boolean => {
    const [header, claim, signature] = form.get("assertion")?.split(".") ?? [];
    if (signature === undefined) return form.get("refresh_token") === refreshToken;
    return createVerify("RSA-SHA256").update(`${header}.${claim}`).verify(publicKey, signature, "base64url");
  };
  const server = createServer(async (request, response) => {
    const granted = isGenuine(new URLSearchParams(await text(request)));
    const reply = granted ? { access_token: accessToken, expires_in: 3600 } : { error: "invalid_grant" };
    response.writeHead(granted ? 200 : 400, { "content-type": "application/json" }).end(JSON.stringify(reply));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    url,
    key: {
      type: "service_account",
      project_id: project,
      client_email: `worker@${project}.iam.gserviceaccount.com`,
      private_key: privateKey.export({ type: "pkcs8", format: "pem" }),
    },
    login: {
      type: "external_account_authorized_user",
      client_id: "id",
      client_secret: "secret",
      refresh_token: refreshToken,
      token_url: url,
    },
    [Symbol.dispose]: () => server.close().closeAllConnections(),
  };
}
