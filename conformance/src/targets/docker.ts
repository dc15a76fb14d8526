import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { local } from "@sandport/provider-local";
import { BUSYBOX, PYTHON, TestEngine } from "@sandport/provider-local/test-engine";
import { expect } from "vitest";
import { type Target, target } from "../runner/target.ts";
import { pin } from "../suite/case.ts";
import type { DockerBackend } from "./docker/backend.ts";
import { containerCases } from "./docker/container-cases.ts";
import { imageCases } from "./docker/image-cases.ts";
import { wireCases } from "./docker/wire-cases.ts";

type Column = Omit<Target<DockerBackend>, "name" | "evidence" | "open" | "missing">;

function column(runtime: "docker" | "gvisor", image: string, rest: Column): Target {
  const engine = new TestEngine();
  return target<DockerBackend>({
    name: `local:${runtime}`,
    evidence: "real",
    missing: () => engine.missing(),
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

/** Every fork is slow under runsc, so by default: the lines in which its kernel differs most from Linux. */
const gvisorSubset = {
  only: ["L1", "L4", "L14", "L15", "C1", "C6", "D3", "J5", "K1", "K2", "K3", "F2", "P1", "P2"],
  firstOfEachLine: true,
};

const current = [
  column("docker", BUSYBOX, { variant: "busybox", cases: [...containerCases, ...imageCases, ...wireCases] }),
  column("docker", PYTHON, { variant: "python" }),
  column("gvisor", BUSYBOX, {
    ...(process.env.SANDPORT_TEST_ALL_GVISOR !== "1" && gvisorSubset),
    cases: containerCases,
    oneAtATime: true,
  }),
];

/** Only the lines in which the engine has a part. */
const oldest = column("docker", BUSYBOX, {
  variant: "20.10",
  only: ["L1", "L2", "L4", "L7", "L8", "L9", "L10", "L14", "L15", "C1", "C5", "J6", "P"],
  firstOfEachLine: true,
  cases: [
    pin<DockerBackend>("L1", "the engine is Docker 20.10", async (t) => {
      expect(await t.backend.engine.kind(AbortSignal.timeout(60_000))).toMatchObject({ apiVersion: "1.41" });
    }),
    ...containerCases,
    ...imageCases,
  ],
});

/** The same variable makes .ci/test-docker.sh start that engine. */
export const dockerTargets: readonly Target[] = process.env.TEST_DOCKER_SUITE === "bookworm" ? [oldest] : current;
