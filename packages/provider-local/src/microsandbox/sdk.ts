import { SandboxError } from "@sandport/core";
import type * as msb from "microsandbox";

// The part of the package that the driver uses. Its classes have private members, so these name the public ones, and
// the stand-in implements the same types.

export type Exec = Pick<msb.ExecHandle, "recv" | "kill"> & {
  takeStdin(): Promise<Pick<msb.ExecSink, "write" | "close"> | null>;
};

export type Connection = Pick<msb.Sandbox, "detach" | "destroy"> & {
  execStreamWith(...args: Parameters<msb.Sandbox["execStreamWith"]>): Promise<Exec>;
};

export type Handle = Pick<msb.SandboxHandle, "status" | "configJson" | "updatedAt" | "stop" | "destroy"> & {
  connect(): Promise<Connection>;
  startDetached(): Promise<Connection>;
  snapshot(...args: Parameters<msb.SandboxHandle["snapshot"]>): Promise<unknown>;
};

/** Setters change the builder itself. */
export type Builder = Omit<msb.SandboxBuilder, "create" | "createWithPullProgress"> & {
  create(): Promise<Connection>;
  createWithPullProgress(): Promise<AsyncIterable<msb.PullProgressEvent> & { awaitSandbox(): Promise<Connection> }>;
};

export interface Sdk extends Pick<typeof msb, "defaultBackendInfo" | "Rule" | "Destination" | "NetworkPolicy"> {
  readonly Sandbox: {
    builder(name: string): Builder;
    get(name: string): Promise<Handle>;
    listWith(
      ...args: Parameters<typeof msb.Sandbox.listWith>
    ): Promise<Omit<msb.SandboxPage, "sandboxes"> & { sandboxes: Handle[] }>;
  };
  readonly Image: { inspect(reference: string): Promise<Pick<msb.ImageDetail, "config">> };
  readonly Snapshot: Pick<typeof msb.Snapshot, "remove"> & {
    open(name: string): Promise<Pick<msb.Snapshot, "imageRef">>;
    list(): Promise<Pick<msb.SnapshotHandle, "name" | "createdAt">[]>;
  };
}

/** Call it for every use: the package's backend can be switched at any time, for the whole process. */
export async function loadSdk(moduleUrl: string): Promise<Sdk> {
  const sdk: typeof msb = await import(/* @vite-ignore */ /* webpackIgnore: true */ moduleUrl).catch((cause) => {
    const suffix = { linux: "-gnu", win32: "-msvc" }[process.platform as string] ?? "";
    const platformPackage = `@superradcompany/microsandbox-${process.platform}-${process.arch}${suffix}`;
    const message = `microsandbox could not load its native part. Below Node 22, npm leaves that out: run \`npm install ${platformPackage}@0.6\`.`;
    throw new SandboxError("PROVIDER_UNAVAILABLE", message, { effect: "none", cause });
  });
  const { kind, source } = sdk.defaultBackendInfo();
  if (kind === "local") return sdk;
  const message = `microsandbox is set to its ${kind} backend (by ${source}), and local:microsandbox runs nothing off this machine. Set MSB_BACKEND=local.`;
  throw new SandboxError("PROVIDER_UNAVAILABLE", message, { effect: "none" });
}
