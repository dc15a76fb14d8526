import { SandboxError } from "@sandport/core";
import { abortedError, amend, throwIfAborted } from "@sandport/core/internal";
import type { AwsCredentials, Connection } from "../options.ts";
import { classify, credentialsError, isExpiry, type Target } from "./errors.ts";
import { describeFailure } from "./failure.ts";
import type { HttpHandler } from "./http-handler.ts";

type Identity = { accessKeyId: string; secretAccessKey: string };

/** What the data plane's client and the control plane's have in common. */
interface SdkClient {
  readonly config: {
    region(): Promise<string>;
    credentials(options?: { forceRefresh: boolean }): Promise<AwsCredentials>;
  };
}

export interface ClientConfig {
  region?: string;
  endpoint?: string;
  credentials?: Identity | (() => Promise<Identity>);
  maxAttempts: number;
  requestHandler: HttpHandler;
}

export async function clientConfig({ region, endpoint, credentials }: Connection): Promise<ClientConfig> {
  const { HttpHandler } = await import("./http-handler.ts");
  return {
    ...(region && { region }),
    ...(endpoint && { endpoint }),
    // Copies, because the SDK writes to the object that it is given.
    ...(credentials && {
      credentials: async () => ({ ...(typeof credentials === "function" ? await credentials() : credentials) }),
    }),
    // By default the SDK sends a command up to three times.
    maxAttempts: 1,
    requestHandler: new HttpHandler(),
  };
}

/** Makes one request, reply included, and fails only with a SandboxError. */
export async function exchange<T>(
  client: SdkClient,
  target: Target,
  signal: AbortSignal,
  request: (options: { abortSignal: AbortSignal }) => Promise<T>,
): Promise<T> {
  const used = await resolveIdentity(client);
  throwIfAborted(signal);
  const connection = new AbortController();
  const hangUp = (): void => connection.abort();
  signal.addEventListener("abort", hangUp);
  try {
    return await request({ abortSignal: connection.signal });
  } catch (error) {
    // A stream that is no longer read keeps its socket until it is aborted.
    hangUp();
    // After the headers, the SDK reports an abort as a reset.
    if (signal.aborted) throw abortedError(signal, "unknown");
    if (SandboxError.is(error)) throw error;
    const failure = describeFailure(error);
    const classified = classify(failure, target);
    throw isExpiry(failure) && (await renew(client, used)) ? amend(classified, { retryable: true }) : classified;
  } finally {
    signal.removeEventListener("abort", hangUp);
  }
}

export function regionOf({ config }: SdkClient): Promise<string> {
  return config.region().catch((cause: unknown) => {
    const message = "No AWS region is set. Pass options.region, set AWS_REGION, or run `aws configure`.";
    throw new SandboxError("PROVIDER_UNAVAILABLE", message, { effect: "none", cause });
  });
}

/** Done apart from the request, so that a failure here provably sent nothing. */
async function resolveIdentity(client: SdkClient): Promise<AwsCredentials> {
  await regionOf(client);
  try {
    const credentials = await client.config.credentials();
    if (!credentials.accessKeyId || !credentials.secretAccessKey) throw new Error("They have no access key.");
    return credentials;
  } catch (error) {
    throw credentialsError(describeFailure(error));
  }
}

async function renew({ config }: SdkClient, used: AwsCredentials): Promise<boolean> {
  const fresh = await config.credentials({ forceRefresh: true }).catch(() => used);
  return fresh.accessKeyId !== used.accessKeyId || fresh.sessionToken !== used.sessionToken;
}
