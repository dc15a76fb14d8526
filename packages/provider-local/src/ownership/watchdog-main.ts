// The watchdog's program. It is bundled with the drivers, and given to a new Node on standard input.
import { Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod/mini";
import { Containers } from "../docker/containers.ts";
import { Engine } from "../docker/engine/engine.ts";
import { removeSandbox } from "../docker/removal.ts";
import { Machines } from "../microsandbox/machines.ts";
import { loadSdk } from "../microsandbox/sdk.ts";
import { namespacesDriver } from "../namespaces/driver.ts";
import { placementSchema } from "./placement.ts";
import { readRecords } from "./records.ts";
import { type Remover, reap } from "./sweep.ts";

/** What is left after this is the next sweep's. */
const GIVE_UP_MS = 5 * 60_000;
const ROUND_MS = 60_000;

const { home, holder, placement } = z
  .object({ home: z.string(), holder: z.string(), placement: placementSchema })
  .parse(JSON.parse(process.argv.at(-1) ?? ""));

function remover(): Remover {
  if (placement.runtime === "namespaces") return namespacesDriver({ home });
  if (placement.runtime === "microsandbox") {
    const machines = new Machines(() => loadSdk(placement.moduleUrl));
    return { find: () => machines.list(), delete: (id) => machines.remove(id) };
  }
  const { engine, runtime } = placement;
  const containers = new Containers(new Engine(async () => engine), runtime);
  return {
    find: (_, signal) => containers.list({}, signal),
    delete: (id, signal) => removeSandbox(containers, id, signal),
  };
}

async function endSandboxes(): Promise<never> {
  setTimeout(() => process.exit(1), GIVE_UP_MS);
  const driver = remover();
  for (let waitMs = 50; ; waitMs = Math.min(waitMs * 2, 1000)) {
    const files = (await readRecords(home)).filter((file) => file.holder === holder);
    const done = files.map((file) => reap(driver, file, AbortSignal.timeout(ROUND_MS)).catch(() => false));
    if ((await Promise.all(done)).every(Boolean)) process.exit(0);
    await sleep(waitMs);
  }
}

// A service manager or `killall node` may signal the owner and its watchdog together.
for (const signal of ["SIGHUP", "SIGINT", "SIGTERM"]) process.on(signal, () => {});

new Socket({ fd: 3 })
  .on("error", () => {})
  .on("close", endSandboxes)
  .resume()
  .write("watching");
