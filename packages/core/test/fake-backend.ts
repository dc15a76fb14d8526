import { randomUUID } from "node:crypto";
import { vi } from "vitest";
import { defineProvider } from "../src/driver.ts";
import { SandboxError } from "../src/index.ts";

export const failure = (code, effect, details = {}) =>
  new SandboxError(code, `The backend says ${code}.`, { effect, ...details });
export const never = () => new Promise(() => {});
export const rejection = (promise) =>
  promise.then(
    () => Promise.reject(new Error("It succeeded.")),
    (error) => error,
  );

/**
 * A backend in memory, for the turns of a lifecycle that no real one takes on demand. Its guests run no commands.
 * `on.create = (proceed) => ...` stands between the core and one method of the driver or of the guest.
 */
export function fakeBackend({ traits = {}, ...driverParts } = {}) {
  const machines = new Map();
  const calls = [];
  const events = [];
  const on = {};
  const { bootsOnCall } = driverParts;

  const add = (record) => {
    const machine = { id: randomUUID(), state: "running", createdAt: new Date(), identity: "blank", ...record };
    machines.set(machine.id, machine);
    return machine;
  };
  const reach = (id) => {
    const machine = machines.get(id) ?? (bootsOnCall && add({ id }));
    if (!machine) throw failure("SANDBOX_GONE", "none");
    if (machine.state === "paused") throw failure("SANDBOX_PAUSED", "none");
    return machine;
  };
  const watched = (methods) =>
    Object.fromEntries(
      Object.entries(methods).map(([name, method]) => [
        name,
        async (...args) => {
          calls.push(name);
          return on[name] ? on[name](async () => method(...args), ...args) : method(...args);
        },
      ]),
    );

  const listed = {
    create(spec) {
      const taken = spec.nameKey && [...machines.values()].some(({ nameKey }) => nameKey === spec.nameKey);
      if (taken && traits.atomicNames) throw failure("CONFLICT", "none");
      return add({ label: spec.label, nameKey: spec.nameKey, spec });
    },
    get: (id) => machines.get(id),
    find: () => [...machines.values()],
  };
  const unlisted = {
    create: ({ nameKey, token }) => ({ id: nameKey ? `named-${nameKey}` : token, state: "running" }),
    get: (id) => ({ id, state: "running" }),
    find: ({ nameKey }) => (nameKey ? [{ id: `named-${nameKey}`, state: "running" }] : []),
  };
  const driver = {
    name: "fake:memory",
    capabilities: [],
    traits: {
      isolation: "container",
      atomicNames: false,
      defaultEgress: "deny",
      readOnlyMountsEnforced: true,
      snapshotRestartsWorkload: false,
      maxTtlMs: 3_600_000,
      ...traits,
    },
    ...watched({
      ...(bootsOnCall ? unlisted : listed),
      delete: (id) => void machines.delete(id),
      pause: (id) => void Object.assign(machines.get(id), { state: "paused" }),
      resume: (id) => void Object.assign(machines.get(id), { state: "running" }),
      port: (id, port) => (machines.get(id)?.spec.ports.includes(port) ? { host: "127.0.0.1", port: 4000 } : undefined),
      snapshot: (id) => `snapshot-of-${id}`,
      deleteSnapshot: () => {},
    }),
    guest: ({ id }) => ({
      ...watched({
        init({ token, name, expiresAt, ready, withheld, supersedes }) {
          const machine = reach(id);
          if (typeof machine.identity === "string" || machine.identity.generation === supersedes) {
            machine.identity = {
              generation: randomUUID(),
              workdir: "/workspace",
              token,
              name,
              expiresAt,
              ready,
              withheld,
            };
          }
          return machine.identity;
        },
        identify: () => reach(id).identity,
        noteSetUp: () => void reach(id),
        markReady: () => void Object.assign(reach(id).identity, { ready: true }),
      }),
      files: watched({
        writeMany: () => void reach(id),
        mkdir: () => void reach(id),
        list: () => [],
        stat: () => undefined,
      }),
      jobs: watched({ read: () => Promise.reject(failure("JOB_NOT_FOUND", "none")), probePort: () => "loopback-only" }),
    }),
    ...driverParts,
  };
  const provider = (options = {}) =>
    defineProvider(() => driver, { onEvent: (event) => events.push(event), ...options });
  const count = (name) => calls.filter((call) => call === name).length;
  return { provider, driver, machines, add, calls, count, events, on };
}

/** A provider that shares nothing with this process's others, as one in another process would not. */
export async function elsewhere({ driver }, options) {
  vi.resetModules();
  return (await import("../src/driver.ts")).defineProvider(() => driver, options);
}
