// Runs on the host beside a sandbox that has ports or egress, in the sandbox's folder. The keeper starts and ends it.
// Network sockets stay on this side: a sandbox that held one could connect it to anything on the host.
import { once } from "node:events";
import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { openShell } from "../door.ts";
import { RUN_FOLDER } from "../layout/layout.ts";
import { PipeWriter } from "../state/pipes.ts";
import { EGRESS_SOCKET, INGRESS_SOCKET } from "./addresses.ts";
import { egressProxy } from "./egress-proxy.ts";
import type { GatewaySettings } from "./gateway-files.ts";
import { publishPorts } from "./ingress.ts";

process.title = "sandport-gateway";
let announced = false;

/** Until the sandbox ends. A command in it may kill the relay at any time. */
async function keepRelayRunning(): Promise<void> {
  for (let failures = 0; ; failures++) {
    const shell = await openShell(process.cwd());
    if (!shell) return;
    const startedAt = performance.now();
    shell.once("data", announce).on("end", () => shell.destroy());
    shell.write(`exec node ${RUN_FOLDER}/relay.cjs\n`);
    await once(shell.resume(), "close").catch(() => {});
    if (!announced) throw new Error("Node does not start inside the sandbox, and ports and egress need it.");
    if (performance.now() - startedAt > 5000) failures = 0;
    await sleep(Math.min(20 * 2 ** failures, 2000));
  }
}

function announce(): void {
  if (!announced) process.stdout.write("gateway ready\n");
  announced = true;
}

async function main(): Promise<void> {
  // Written a moment ago by the release that wrote this program.
  const { ports, egress } = JSON.parse(readFileSync("gateway.json", "utf8")) as GatewaySettings;
  // The paths are relative because a socket's may have only 107 bytes.
  if (egress) await once(egressProxy().listen(`run/${EGRESS_SOCKET}`), "listening");
  writeFileSync("ports.new", JSON.stringify(await publishPorts(ports, `run/${INGRESS_SOCKET}`)));
  renameSync("ports.new", "ports.json");
  for (;;) {
    try {
      return await keepRelayRunning();
    } catch (error) {
      if (!announced) throw error;
      await sleep(1000);
    }
  }
}

// One connection's trouble must not close the sandbox's ports, and the creator stops listening at some point.
process.on("uncaughtException", () => {});
main().then(
  () => process.exit(),
  (error: Error) => {
    console.error(error.message);
    PipeWriter.open("lifeline")?.send("");
    process.exit(1);
  },
);
