import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { SandboxSpec } from "@sandport/core/driver";
import { PROXY_PORT } from "./addresses.ts";

const proxy = `http://127.0.0.1:${PROXY_PORT}`;
const direct = "localhost,127.0.0.1,::1,0.0.0.0,sandbox";

/** Programs disagree on the case of these names. */
export const PROXY_ENV: Readonly<Record<string, string>> = {
  HTTP_PROXY: proxy,
  http_proxy: proxy,
  HTTPS_PROXY: proxy,
  https_proxy: proxy,
  NO_PROXY: direct,
  no_proxy: direct,
  NODE_USE_ENV_PROXY: "1",
};

export interface GatewaySettings {
  readonly ports: readonly number[];
  readonly egress: boolean;
}

export function needsGateway(spec: SandboxSpec): boolean {
  return spec.ports.length > 0 || spec.egress === "allow";
}

/** Puts both programs where the keeper and the sandbox will look for them. */
export async function writeGateway(folder: string, spec: SandboxSpec): Promise<void> {
  const [gateway, relay] = await Promise.all([
    import("../../generated/namespaces-gateway.ts"),
    import("../../generated/namespaces-relay.ts"),
  ]);
  const settings: GatewaySettings = { ports: spec.ports, egress: spec.egress === "allow" };
  writeFileSync(join(folder, "gateway.json"), JSON.stringify(settings));
  writeFileSync(join(folder, "gateway.cjs"), gateway.default);
  writeFileSync(join(folder, "run", "relay.cjs"), relay.default);
}
