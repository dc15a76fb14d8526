import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { local } from "@sandport/provider-local";
import { BUSYBOX, PYTHON, TestEngine } from "@sandport/provider-local/test-engine";
import { type Target, target } from "../runner/target.ts";
import type { DockerBackend } from "./docker/backend.ts";
import { containerCases } from "./docker/container-cases.ts";
import { imageCases } from "./docker/image-cases.ts";
import { wireCases } from "./docker/wire-cases.ts";

type Column = Omit<Target<DockerBackend>, "name" | "evidence" | "open" | "missing">;

function column(runtime: "docker" | "gvisor", image: string, rest: Column, hostVariable = "DOCKER_HOST"): Target {
  const engine = new TestEngine(process.env[hostVariable] ?? "");
  return target<DockerBackend>({
    name: `local:${runtime}`,
    evidence: "real",
    missing: () => engine.missing().then((missing) => missing && `${missing}, named by ${hostVariable}`),
    async open() {
      const home = await mkdtemp(join(tmpdir(), "sandport-"));
      const options = { runtime, image, home, host: engine.host };
      return {
        engine,
        provider: (common) => local({ ...options, ...common }),
        child: { module: "@sandport/provider-local", export: "local", options },
        close: () => rm(home, { recursive: true, force: true }),
      };
    },
    ...rest,
  });
}

export const dockerTargets: readonly Target[] = [
  column("docker", BUSYBOX, { variant: "busybox", cases: [...containerCases, ...imageCases, ...wireCases] }),
  column("docker", PYTHON, { variant: "python" }),
  column(
    "docker",
    BUSYBOX,
    {
      variant: "20.10",
      // What the engine has a part in.
      only: ["L1", "L2", "L4", "L7", "L8", "L9", "L10", "L14", "L15", "C1", "J6", "P"],
      firstOfEachLine: true,
      cases: [...containerCases, ...imageCases],
    },
    "SANDPORT_TEST_OLD_DOCKER_HOST",
  ),
  column("gvisor", BUSYBOX, { firstOfEachLine: process.env.SANDPORT_TEST_ALL_GVISOR !== "1", cases: containerCases }),
];
