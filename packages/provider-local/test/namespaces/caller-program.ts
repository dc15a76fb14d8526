// A process that uses sandboxes on a test's behalf, as another user or in another network.
import { type Capability, type Command, type CreateOptions, SandboxError } from "@sandport/core";
import { checkNamespaces } from "../../src/namespaces/availability.ts";
import { dockerProvider } from "../../src/providers.ts";
import { namespacesVariant } from "./variants.ts";

const settings: Parameters<typeof namespacesVariant>[0] = JSON.parse(process.argv[2] ?? "");
let provider = namespacesVariant(settings);

const calls = {
  availability: () => checkNamespaces(settings.launcher),
  /** From here on. The scope keeps `terminateAll` from the engine's other sandboxes. */
  useDocker: async (runtime: "docker" | "gvisor", host: string) => {
    provider = dockerProvider({ runtime, host, home: settings.home }, { scope: settings.home });
  },
  create: async (options: CreateOptions<Capability>) => {
    const { id, ref } = await provider.create({ ttlMs: 300_000, ...options });
    return { id, ref };
  },
  run: (ref: string, command: Command) => provider.connect(ref).run(command, { mergeOutput: true }),
  port: (ref: string, port: number) => provider.connect(ref).port(port),
  snapshot: (ref: string) => provider.connect(ref).snapshot(),
  deleteSnapshot: (snapshot: string) => provider.deleteSnapshot(snapshot),
  terminate: (id: string) => provider.terminate(id),
  terminateAll: async () => void (await Promise.all((await provider.list()).map(({ id }) => provider.terminate(id)))),
  fetchText: async (url: string) => (await fetch(url)).text(),
};
export type Calls = typeof calls;

process.on("message", async ({ serial, name, args }: { serial: number; name: keyof Calls; args: never[] }) => {
  try {
    process.send?.({ serial, value: await (calls[name] as (...args: never[]) => Promise<unknown>)(...args) });
  } catch (error) {
    process.send?.({ serial, error: { message: String(error), ...(SandboxError.is(error) && { code: error.code }) } });
  }
});
process.on("disconnect", () => process.exit());
