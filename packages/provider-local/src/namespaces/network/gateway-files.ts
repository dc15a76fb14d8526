import { execFile } from "node:child_process";
import { constants, openSync, writeFileSync } from "node:fs";
import { Socket } from "node:net";
import { join } from "node:path";
import { promisify } from "node:util";
import type { GatewaySettings } from "../../gateway/settings.ts";
import { egressVariables, SYSTEM_BUNDLES, trustVariables } from "../../gateway/variables.ts";
import { helperEnv } from "../launch/host-programs.ts";
import { RUN_FOLDER } from "../layout/layout.ts";
import { AUTHORITY_FILES, SETTINGS_PIPE } from "./addresses.ts";

export function gatewayVariables({ egress }: GatewaySettings): Record<string, string> {
  if (!egress) return {};
  const { secrets, hostAuthorityFiles } = egress;
  const files = { all: `${RUN_FOLDER}/${AUTHORITY_FILES.all}`, extra: `${RUN_FOLDER}/${AUTHORITY_FILES.extra}` };
  // The system's own authorities are inside already, where all but Node find them.
  const trustsMore = secrets.length > 0 || hostAuthorityFiles.some((path) => !SYSTEM_BUNDLES.includes(path));
  return {
    ...egressVariables(egress, "sandbox"),
    ...(hostAuthorityFiles.length > 0 && { NODE_EXTRA_CA_CERTS: files.extra }),
    ...(trustsMore && trustVariables(files)),
  };
}

/** Puts both programs where the supervisor and the sandbox will look for them, and has `start` start them. */
export async function withGateway(
  folder: string,
  settings: GatewaySettings,
  start: () => Promise<void>,
): Promise<void> {
  const path = join(folder, SETTINGS_PIPE);
  const [gateway, relay] = await Promise.all([
    import("../../generated/namespaces-gateway.ts"),
    import("../../generated/namespaces-relay.ts"),
    promisify(execFile)("mkfifo", ["-m", "600", path], { env: helperEnv(), cwd: "/" }),
  ]);
  writeFileSync(join(folder, "gateway.cjs"), gateway.default);
  writeFileSync(join(folder, "run", "relay.cjs"), relay.default);
  // A pipe keeps what was written to it only while it is open.
  const pipe = new Socket({ fd: openSync(path, constants.O_RDWR), readable: false }).on("error", () => {});
  pipe.write(`${JSON.stringify(settings)}\n`);
  await start().finally(() => pipe.destroy());
}
