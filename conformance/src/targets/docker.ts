import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Capability, SandboxProvider } from "@sandport/core";
import { defineProvider } from "@sandport/core/driver";
import { definitionOf } from "@sandport/core/internal";
import { local } from "@sandport/provider-local";
import { BUSYBOX, PYTHON, TestEngine } from "@sandport/provider-local/test-engine";
import { expect } from "vitest";
import { type Target, target } from "../runner/target.ts";
import { pin } from "../suite/case.ts";
import type { DockerBackend } from "./docker/backend.ts";
import { containerCases } from "./docker/container-cases.ts";
import { housekeepingCases } from "./docker/housekeeping-cases.ts";
import { imageCases } from "./docker/image-cases.ts";
import { lifetimeCases } from "./docker/lifetime-cases.ts";
import { podmanCases } from "./docker/podman-cases.ts";
import { userCases } from "./docker/user-cases.ts";
import { droppedRuntimeCase, wireCases } from "./docker/wire-cases.ts";
import { gatewayCases } from "./gateway/cases.ts";

type Column = Omit<Target<DockerBackend>, "name" | "evidence" | "open" | "missing"> & {
  /** What the provider claims and this engine refuses. The cases that need it are skipped by name. */
  readonly refuses?: readonly Capability[];
};

function without(refused: readonly Capability[], provider: SandboxProvider): SandboxProvider {
  const definition = definitionOf(provider);
  if (!definition || refused.length === 0) return provider;
  return defineProvider((context) => {
    const driver = definition.createDriver(context);
    return { ...driver, capabilities: driver.capabilities.filter((capability) => !refused.includes(capability)) };
  }, definition.options);
}

function column(runtime: "docker" | "gvisor", image: string, { refuses = [], ...rest }: Column): Target {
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
        provider: (common) => without(refuses, local({ ...options, ...common })),
        child: { module: "@sandport/provider-local", export: "local", options },
        close: () => rm(home, { recursive: true, force: true }),
      };
    },
    ...rest,
  });
}

/** Every fork is slow under runsc, so by default: the lines in which its kernel differs most from Linux. */
const gvisorSubset = {
  only: ["L1", "L4", "L14", "L15", "C1", "C6", "D3", "J5", "K1", "K2", "K3", "F2", "P1", "P2", "R3", "R12", "E2"],
  firstOfEachLine: true,
};

const engineCases = [...containerCases, ...housekeepingCases, ...userCases, ...imageCases];

const current = [
  column("docker", BUSYBOX, {
    variant: "busybox",
    cases: [...lifetimeCases, ...engineCases, ...wireCases, ...gatewayCases],
  }),
  // The lines that bash, coreutils and Python could change.
  column("docker", PYTHON, {
    variant: "python",
    only: ["C", "D3", "K2", "K3", "F", "R3", "R4", "E4", "I", "N"],
    cases: gatewayCases,
  }),
  column("gvisor", BUSYBOX, {
    ...(process.env.SANDPORT_TEST_ALL_GVISOR !== "1" && gvisorSubset),
    cases: [...containerCases, ...housekeepingCases, droppedRuntimeCase],
    oneAtATime: true,
  }),
  // Real traffic through the shell's relay takes too many forks here.
  column("gvisor", PYTHON, {
    variant: "python",
    only: ["N1", "N2", "N3"],
    firstOfEachLine: true,
    cases: gatewayCases,
    oneAtATime: true,
  }),
];

/** Only the lines in which the engine has a part. */
const oldest = column("docker", BUSYBOX, {
  variant: "20.10",
  only: ["L1", "L2", "L4", "L7", "L8", "L9", "L10", "L14", "L15", "C1", "C5", "J6", "P", "R3", "R12", "E1"],
  firstOfEachLine: true,
  cases: [
    pin<DockerBackend>("L1", "the engine is Docker 20.10", async (t) => {
      expect(await t.backend.engine.kind(AbortSignal.timeout(60_000))).toMatchObject({ apiVersion: "1.41" });
    }),
    ...engineCases,
  ],
});

const podman = column("docker", BUSYBOX, {
  variant: "podman",
  refuses: ["resources", "pause"],
  // Less the lines of K in which the engine has no part, and P2, which mounts a path that Podman cannot.
  // podmanCases has mounts of its own.
  only: ["V", "L", "C", "D", "J", "K1", "K2", "K3", "F", "P1", "P3", "P4", "O", "R", "E1", "E2", "E5"],
  firstOfEachLine: true,
  cases: [...podmanCases, ...engineCases],
});

const bySuite: Readonly<Record<string, Target[]>> = { bookworm: [oldest], podman: [podman] };

/** The same variable makes .ci/test-docker.sh start the oldest engine, and .ci/test-podman.sh sets it. */
export const dockerTargets: readonly Target[] = bySuite[process.env.TEST_DOCKER_SUITE ?? ""] ?? current;
