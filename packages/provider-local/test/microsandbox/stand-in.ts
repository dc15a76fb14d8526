// Takes the place of the microsandbox package where there is no KVM. Options go through the package's real builders,
// and what they build is run as a container. It has the real thing's faults, each marked where it is put in, and it
// keeps /tmp in memory, leaves a machine stopped when its time is up, and snapshots only a stopped one. It shows nothing
// about a microVM's isolation or network rules.
import * as real from "microsandbox";
import * as z from "zod/mini";
import type { Builder, Connection, Sdk } from "../../src/microsandbox/sdk.ts";
import { createMachine, engine, findMachine, listMachines, SOURCE_IMAGE, snapshotImage } from "./stand-in-machine.ts";

const PAGE_SIZE = 10;

export const { defaultBackendInfo, Destination, NetworkPolicy, Rule } = real;

export const Sandbox: Sdk["Sandbox"] = {
  builder(name) {
    const builder = real.Sandbox.builder(name);
    const create = async (): Promise<Connection> => createMachine(await builder.build());
    const standIn: Builder = builder;
    standIn.fromSnapshot = (snapshot) => builder.image(snapshotImage(snapshot));
    standIn.create = create;
    standIn.createWithPullProgress = async () => ({
      async *[Symbol.asyncIterator]() {
        yield { kind: "resolving" };
      },
      awaitSandbox: create,
    });
    return standIn;
  },
  get: findMachine,
  async listWith(configure) {
    const { labels = {}, cursor = "" } = configure(new real.SandboxListBuilder()).toNapi();
    const rest = (await listMachines(labels)).filter(({ name }) => name > cursor);
    const sandboxes = rest.slice(0, PAGE_SIZE);
    return rest.length > PAGE_SIZE ? { sandboxes, nextCursor: sandboxes.at(-1)?.name ?? "" } : { sandboxes };
  },
};

const words = z._default(z.nullable(z.array(z.string())), null);
const imageConfig = z.object({
  Config: z.object({
    Entrypoint: words,
    Cmd: words,
    WorkingDir: z.optional(z.string()),
    Labels: z.nullish(z.record(z.string(), z.string())),
  }),
});

async function configOf(image: string, missing: Error): Promise<z.infer<typeof imageConfig>["Config"]> {
  const reply = await engine.ask("GET", `/images/${image}/json`, { accept: [404] });
  if (reply.status === 404) throw missing;
  return reply.json(imageConfig).Config;
}

export const Image: Sdk["Image"] = {
  async inspect(reference) {
    const missing = new real.ImageNotFoundError(`image not found: ${reference}`);
    const { Entrypoint: entrypoint, Cmd: cmd, WorkingDir: workingDir = null } = await configOf(reference, missing);
    return { config: { entrypoint, cmd, workingDir, digest: "", env: [], user: null, labels: null, stopSignal: null } };
  },
};

export const Snapshot: Sdk["Snapshot"] = {
  async open(name) {
    const { Labels } = await configOf(snapshotImage(name), new Error(`[SnapshotNotFound] snapshot not found: ${name}`));
    return { imageRef: Labels?.[SOURCE_IMAGE] ?? "" };
  },
  async list() {
    const images = z.array(z.object({ RepoTags: z.nullish(z.array(z.string())), Created: z.number() }));
    return (await engine.ask("GET", "/images/json"))
      .json(images)
      .flatMap(({ RepoTags, Created }) =>
        (RepoTags ?? [])
          .filter((tag) => tag.startsWith(snapshotImage("")))
          .map((tag) => ({ name: tag.slice(snapshotImage("").length), createdAt: new Date(Created * 1000) })),
      );
  },
  async remove(name) {
    await Snapshot.open(name);
    await engine.ask("DELETE", `/images/${snapshotImage(name)}`, { query: { force: "1" } });
  },
};
