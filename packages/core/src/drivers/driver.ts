import type { Guest, GuestTarget } from "../guest/guest.ts";
import type { Mount } from "../lifecycle/create-options.ts";
import type { Capability, Traits } from "../provider/capability.ts";
import type { Budgets } from "../provider/provider-options.ts";
import type { PortAddress, SandboxState } from "../sandbox/sandbox.ts";
import type { Channel } from "./channel.ts";

/**
 * A sandbox's life on one backend. A method sends its request once and stops when `signal` aborts: retries, waiting
 * and cleanup are the core's. It fails with a SandboxError whose `effect` is "none" only if the request provably never
 * took effect, and whose `retryable` says that the trouble may pass.
 */
export type Driver<C extends Capability = Capability> = DriverBase<C> &
  (
    | {
        /** Sends no request. The core keeps one channel for each sandbox that it talks to. */
        channel(id: string): Channel;
        guest?: undefined;
      }
    | {
        /** In place of the shell guest, for a backend that cannot run shell text. It gives no `traits.recovery`. */
        guest(target: GuestTarget): Guest;
        channel?: undefined;
      }
  );

interface DriverBase<C extends Capability> {
  /** Provider and runtime, such as "local:docker". Refs carry it. */
  readonly name: string;
  /** "pause", "ports" and "snapshots" need their methods below. */
  readonly capabilities: readonly C[];
  readonly traits: Omit<Traits, "recovery">;
  readonly budgets?: Partial<Budgets>;
  /** The longest label that the backend stores. At least 64; default 1,024. */
  readonly maxLabelLength?: number;
  /** For a backend that makes two sandboxes of a create that reaches it twice. The core then looks for a twin. */
  readonly mayMakeTwins?: boolean;
  /** For a backend on which any call boots a machine: only the guest can tell a sandbox from a blank one. */
  readonly bootsOnCall?: { idComesFromName(id: string): boolean };

  /** Throws for a combination of options that the backend cannot honour. Sends no request. */
  check?(spec: SandboxSpec): void;
  /** Slow work that sandboxes share, such as pulling an image. It has no deadline but the caller's signal. */
  prepare?(spec: SandboxSpec, signal: AbortSignal): Promise<void>;
  /** With `atomicNames`, a `nameKey` that is taken fails with CONFLICT. */
  create(spec: SandboxSpec, signal: AbortSignal): Promise<SandboxRecord>;
  /** A second step of create, which is safe to repeat and also follows a create whose reply was lost. */
  boot?(id: string, signal: AbortSignal): Promise<void>;
  /** Undefined only when there is no such sandbox. Wakes nothing. */
  get(id: string, signal: AbortSignal): Promise<SandboxRecord | undefined>;
  /** Every page. The query may be ignored: the core picks by label. */
  find(query: SandboxQuery, signal: AbortSignal): Promise<SandboxRecord[]>;
  /** Resolves once the delete is accepted, or there is nothing to delete. */
  delete(id: string, signal: AbortSignal): Promise<void>;

  /** What `workload: {}` runs. */
  entrypoint?(id: string, signal: AbortSignal): Promise<readonly string[]>;
  /** Undefined for a port that was not declared at create. */
  port?(id: string, guestPort: number, signal: AbortSignal): Promise<PortAddress | undefined>;
  /** Both are safe to repeat. */
  pause?(id: string, signal: AbortSignal): Promise<void>;
  resume?(id: string, signal: AbortSignal): Promise<void>;
  /** Gives the backend's id for it. The guest's folder under /tmp must be part of it, as it holds the sandbox's env. */
  snapshot?(id: string, signal: AbortSignal): Promise<string>;
  deleteSnapshot?(snapshotId: string, signal: AbortSignal): Promise<void>;
  close?(): Promise<void>;
}

/** Validated, and holding only what the driver's capabilities allow. */
export interface SandboxSpec {
  /** Store it where `find` can read it. It holds letters, digits, "_" and "-". */
  readonly label: string;
  /** Random hex that is part of the label, and differs for every create. */
  readonly token: string;
  /** For a named sandbox: 32 hex digits that stand for its scope and name. */
  readonly nameKey?: string | undefined;
  readonly ttlMs: number;
  readonly image?: string | undefined;
  readonly cpus?: number | undefined;
  readonly memoryMb?: number | undefined;
  readonly egress: "deny" | "allow" | { readonly domains: readonly string[] } | undefined;
  readonly ports: readonly number[];
  /** Host paths are absolute and exist. */
  readonly mounts: readonly (Mount & { readOnly: boolean })[];
  readonly snapshotId?: string | undefined;
  readonly endWithProcess: boolean;
}

export interface SandboxQuery {
  readonly token?: string | undefined;
  readonly nameKey?: string | undefined;
}

export interface SandboxRecord {
  /** Up to 128 letters, digits, "_" and "-". */
  readonly id: string;
  readonly state: SandboxState;
  /** It is "terminated" to its users, but the backend has not finished with it, so `terminate` goes on waiting. */
  readonly ending?: boolean | undefined;
  readonly label?: string | undefined;
  readonly createdAt?: Date | undefined;
  readonly expiresAt?: Date | undefined;
  readonly image?: string | undefined;
  readonly ports?: readonly number[] | undefined;
}
