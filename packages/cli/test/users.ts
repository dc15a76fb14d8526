import { type ChildProcess, spawn } from "node:child_process";
import { mkdir, mkdtemp, rm, symlink } from "node:fs/promises";
import { dirname, join } from "node:path";
import { local } from "@sandport/provider-local";
import { afterAll, beforeAll, expect, vi } from "vitest";
import { type PackedInstall, packedInstall } from "../../../tests/support/packed.ts";

export interface Outcome {
  code: number | null;
  stdout: string;
  stderr: string;
}

export interface Running {
  child: ChildProcess;
  done: Promise<Outcome>;
  /** Waits until stdout matches, and gives all of it so far. */
  printed(pattern: RegExp): Promise<string>;
}

/** A user with the packed `sandport` on their PATH, an empty folder and sandboxes of their own. */
export interface User {
  folder: string;
  env: Record<string, string>;
  sandport(...args: string[]): Promise<Outcome>;
  /** Standard input is an open pipe. */
  start(...args: string[]): Running;
  sh(script: string): Promise<Outcome>;
  sandboxes(): Promise<{ id: string; name?: string }[]>;
}

/** Nothing listens on this port, so a cloud that a test did not set up is refused at once. */
const NOWHERE = "http://127.0.0.1:1";

export function useUsers({ peers = true } = {}): (env?: Record<string, string>) => Promise<User> {
  let install: PackedInstall;
  const users: User[] = [];
  const children = new Set<ChildProcess>();

  beforeAll(async () => {
    install = await packedInstall({ peers });
    // With this package, `doctor` would look at the machine's hypervisor.
    await rm(join(install.folder, "node_modules/microsandbox"), { force: true });
    await mkdir(join(install.folder, "bin"));
    await symlink(install.bin, join(install.folder, "bin/sandport"));
  }, 600_000);

  afterAll(async () => {
    for (const child of children) child.kill();
    for (const { env } of users) {
      await using provider = local({ runtime: "namespaces", home: env.SANDPORT_HOME });
      await Promise.all((await provider.list()).map(({ id }) => provider.terminate(id)));
    }
    await install[Symbol.asyncDispose]();
  });

  return async (extra = {}) => {
    const folder = await mkdtemp(join(install.folder, "user-"));
    // Built from nothing, so that no engine, endpoint or credential of the machine is seen.
    const env = {
      PATH: `${install.folder}/bin:${dirname(process.execPath)}:/usr/sbin:/usr/bin:/sbin:/bin`,
      HOME: folder,
      LANG: "C.UTF-8",
      SANDPORT_HOME: `${folder}-state`,
      DOCKER_HOST: `unix://${install.folder}/no-docker.sock`,
      SANDPORT_GCP_ENDPOINT: NOWHERE,
      SANDPORT_AWS_ENDPOINT: NOWHERE,
      AWS_EC2_METADATA_DISABLED: "true",
      METADATA_SERVER_DETECTION: "none",
      ...extra,
    };
    const launch = (program: string, args: string[], stdin: "pipe" | "ignore"): Running => {
      const child = spawn(program, args, { cwd: folder, env, stdio: [stdin, "pipe", "pipe"] });
      children.add(child);
      return watch(child);
    };
    const user: User = {
      folder,
      env,
      sandport: (...args) => launch("sandport", args, "ignore").done,
      start: (...args) => launch("sandport", args, "pipe"),
      sh: (script) => launch("bash", ["-c", script], "ignore").done,
      sandboxes: async () => JSON.parse(succeeded(await user.sandport("ls", "--json"))),
    };
    users.push(user);
    return user;
  };
}

/** The stdout of a command that has to succeed. */
export function succeeded(outcome: Outcome): string {
  expect(outcome.code, outcome.stderr).toBe(0);
  return outcome.stdout;
}

function watch(child: ChildProcess): Running {
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name]?.setEncoding("utf8").on("data", (text: string) => {
      output[name] += text;
    });
  }
  return {
    child,
    done: new Promise((resolve, reject) =>
      child.on("error", reject).on("close", (code) => resolve({ code, ...output })),
    ),
    async printed(pattern) {
      await vi.waitFor(() => expect(output.stdout, output.stderr).toMatch(pattern), { timeout: 90_000 });
      return output.stdout;
    },
  };
}
