import { chmod, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { microsandboxOver } from "@sandport/provider-local/stand-in-provider";
import { BUSYBOX } from "@sandport/provider-local/test-engine";
import { bundle } from "../../runner/bundle.ts";
import type { Backend } from "../../suite/backend.ts";
import { standInEgress } from "../egress-rules.ts";

export async function openStandIn(): Promise<Backend> {
  const folder = await mkdtemp(join(tmpdir(), "sandport-"));
  // As open as many people's home folders are.
  await chmod(folder, 0o755);
  // The package takes its store from this alone, and other processes inherit it.
  process.env.MSB_HOME = join(folder, "microsandbox");
  const moduleUrl = await bundle("@sandport/provider-local/stand-in");
  const options = { home: join(folder, "sandport"), image: BUSYBOX, moduleUrl };
  return {
    provider: (common) => microsandboxOver({ ...options, ...common }),
    child: { module: "@sandport/provider-local/stand-in-provider", export: "microsandboxOver", options },
    // Whatever holds here is Docker's doing.
    unenforced: ["resources", "egress"],
    egressOf: standInEgress,
    close: () => rm(folder, { recursive: true, force: true }),
  };
}
