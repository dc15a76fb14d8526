import { join } from "node:path";
import type { buildConnector, Dispatcher } from "undici";
import { describeAddress, type EngineAddress } from "./address.ts";
import { readIfPresent } from "./client-config.ts";
import { connectFailed } from "./errors.ts";

/** A failure to connect comes out of the pool as a SandboxError with no effect, which tells it from a lost reply. */
export async function openPool(address: EngineAddress, answeredBefore: () => boolean): Promise<Dispatcher> {
  const undici = await import("undici");
  const connect = undici.buildConnector("socketPath" in address ? address : await tlsOptions(address.tls));
  return new undici.Pool("origin" in address ? address.origin : "http://docker", {
    // Deadlines come with each request's signal.
    headersTimeout: 0,
    bodyTimeout: 0,
    connect: (options, done) =>
      connect(options, (...outcome) => {
        const [error] = outcome;
        if (error) done(connectFailed(describeAddress(address), error, answeredBefore()), null);
        else done(...outcome);
      }),
  });
}

async function tlsOptions(tls: { folder: string; verify: boolean } | undefined): Promise<buildConnector.BuildOptions> {
  if (!tls) return {};
  const [ca, cert, key] = await Promise.all(
    ["ca.pem", "cert.pem", "key.pem"].map((name) => readIfPresent(join(tls.folder, name))),
  );
  return { ca, cert, key, rejectUnauthorized: tls.verify };
}
