// Runs on the host beside a sandbox that has ports or egress, in the sandbox's folder. The supervisor starts and ends it.
// Network sockets stay on this side: a sandbox that held one could connect it to anything on the host.
import { once } from "node:events";
import { constants, openSync, renameSync, writeFileSync } from "node:fs";
import { Socket } from "node:net";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { openEgress } from "../../gateway/egress.ts";
import { publishPorts } from "../../gateway/ports.ts";
import type { EgressSettings, GatewaySettings } from "../../gateway/settings.ts";
import { RUN_FOLDER } from "../layout/layout.ts";
import { openShell } from "../open-shell.ts";
import { PipeWriter } from "../state/pipes.ts";
import { AUTHORITY_FILES, EGRESS_SOCKET, INGRESS_SOCKET, SETTINGS_PIPE } from "./addresses.ts";
import { openIngress } from "./ingress.ts";

process.title = "sandport-gateway";
/** Before another try at a relay that did not come up, as in a sandbox that is out of memory. */
const AFTER_FAILURE_MS = 500;
let announced = false;

/** Until the sandbox ends. A command in it may kill the relay at any time. */
async function keepRelayRunning(): Promise<void> {
  for (;;) {
    const shell = await openShell(process.cwd());
    if (!shell) return;
    let cameUp = false;
    shell.on("end", () => shell.destroy());
    shell.once("data", () => {
      cameUp = true;
      announce();
    });
    shell.write(`exec node ${RUN_FOLDER}/relay.cjs\n`);
    await once(shell.resume(), "close").catch(() => {});
    if (!announced) throw new Error("Node does not start inside the sandbox, and ports and egress need it.");
    if (!cameUp) await sleep(AFTER_FAILURE_MS);
  }
}

function announce(): void {
  if (!announced) process.stdout.write("gateway ready\n");
  announced = true;
}

/** They come from the release that wrote this program. */
async function readSettings(): Promise<GatewaySettings> {
  const pipe = new Socket({ fd: openSync(SETTINGS_PIPE, constants.O_RDWR), writable: false });
  const [line] = await once(createInterface(pipe), "line");
  return JSON.parse(line) as GatewaySettings;
}

async function serveEgress(settings: EgressSettings): Promise<void> {
  const { proxy, trust } = await openEgress(settings);
  writeFileSync(`run/${AUTHORITY_FILES.all}`, trust.extra + trust.usual);
  writeFileSync(`run/${AUTHORITY_FILES.extra}`, trust.extra);
  await once(proxy.listen(`run/${EGRESS_SOCKET}`), "listening");
}

async function main(): Promise<void> {
  const { ports, egress } = await readSettings();
  // The paths are relative because a socket's may have only 107 bytes.
  if (egress) await serveEgress(egress);
  writeFileSync("ports.new", JSON.stringify(await publishPorts(ports, await openIngress(`run/${INGRESS_SOCKET}`))));
  renameSync("ports.new", "ports.json");
  for (;;) {
    try {
      return await keepRelayRunning();
    } catch (error) {
      if (!announced) throw error;
      await sleep(AFTER_FAILURE_MS);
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
