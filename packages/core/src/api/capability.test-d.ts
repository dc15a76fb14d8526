import { expectTypeOf, test } from "vitest";
import { type Driver, defineProvider } from "../driver.ts";
import { failover, type PortAddress, type Sandbox, SandboxError, type SandboxProvider, supports } from "../index.ts";

declare const bare: SandboxProvider;
declare const served: SandboxProvider<"ports" | "egress">;
declare const sandbox: Sandbox;

test("an option needs its capability", () => {
  served.create({ ports: [80], egress: "allow", ttlMs: undefined, image: undefined });
  // @ts-expect-error
  served.create({ image: "alpine" });
  // @ts-expect-error
  served.create({ egress: { domains: ["example.com"] } });
  // @ts-expect-error
  bare.getOrCreate({ name: "a" }, { ports: [80] });
  const built = { ttlMs: 1, memoryMb: 64 };
  // @ts-expect-error: even where TypeScript does not look for excess properties
  served.create(built);
});

test("a method needs its capability", async () => {
  const box = await served.create();
  expectTypeOf(box.port).returns.resolves.toEqualTypeOf<PortAddress>();
  expectTypeOf(box).not.toHaveProperty("pause");
  expectTypeOf(box).not.toHaveProperty("snapshot");
  expectTypeOf(served).not.toHaveProperty("list");
  expectTypeOf<SandboxProvider<"snapshots">>().toHaveProperty("deleteSnapshot");
});

test("extend and labels gate their options and methods", async () => {
  const lasting = {} as SandboxProvider<"extend" | "labels" | "list">;
  const box = await lasting.create({ idleTimeoutMs: 1, labels: { a: "b" } });
  expectTypeOf(box.extend).returns.resolves.toEqualTypeOf<Date>();
  expectTypeOf(sandbox).not.toHaveProperty("extend");
  lasting.list({ labels: { a: "b" } });
  const listing: SandboxProvider<"list"> = lasting;
  // @ts-expect-error
  listing.list({ labels: { a: "b" } });
  // @ts-expect-error
  listing.create({ idleTimeoutMs: 1 });
});

test("a provider stands in for one with fewer capabilities, and not for one with more", () => {
  expectTypeOf(served).toExtend<SandboxProvider>();
  expectTypeOf(served).toExtend<SandboxProvider<"ports">>();
  expectTypeOf(served).not.toExtend<SandboxProvider<"ports" | "image">>();
  expectTypeOf(bare).not.toExtend<SandboxProvider<"mounts">>();
  expectTypeOf<Sandbox<"pause">>().toExtend<Sandbox>();
});

test("supports adds to what is known", async () => {
  if (supports(served, "image", "pause")) {
    const box = await served.create({ image: "alpine", ports: [80] });
    expectTypeOf(box).toExtend<Sandbox<"pause" | "ports">>();
  } else {
    expectTypeOf(served).toEqualTypeOf<SandboxProvider<"ports" | "egress">>();
  }
  if (supports(sandbox, "snapshots")) expectTypeOf(sandbox.snapshot).returns.resolves.toBeString();
  // @ts-expect-error
  supports(bare, "teleport");
  // @ts-expect-error
  supports(bare);
});

test("a driver's capabilities become its provider's", () => {
  expectTypeOf(defineProvider(() => ({}) as Driver<"list">)).toEqualTypeOf<SandboxProvider<"list">>();
});

test("a failover has what all of its providers have", () => {
  const shared = failover([served, {} as SandboxProvider<"ports" | "list">]);
  expectTypeOf(shared).toEqualTypeOf<SandboxProvider<"ports">>();
  // @ts-expect-error
  shared.create({ egress: "allow" });
  // @ts-expect-error
  failover([served]);
});

test("onCreate gets a sandbox with its provider's capabilities", () => {
  served.create({ onCreate: (box) => box.port(80) });
  // @ts-expect-error
  served.create({ onCreate: (box) => box.pause() });
});

test("SandboxError.is narrows to a code", () => {
  const error: unknown = undefined;
  if (SandboxError.is(error, "SANDBOX_GONE")) expectTypeOf(error.code).toEqualTypeOf<"SANDBOX_GONE">();
});
