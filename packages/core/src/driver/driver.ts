import type { Capability, Traits } from "../api/capability.ts";
import type { Mount } from "../api/create-options.ts";
import type { Budgets } from "../api/provider-options.ts";
import type { PortAddress, SandboxState } from "../api/sandbox.ts";
import type { SandboxError } from "../api/sandbox-error.ts";
import type { Channel } from "./channel.ts";
import type { Guest, GuestTarget } from "./guest.ts";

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
  /** "extend", "pause", "ports" and "snapshots" need their methods below. */
  readonly capabilities: readonly C[];
  /** For a capability that depends on the host: why it is missing here and what to do, in whole sentences. */
  readonly whyLacking?: { readonly [K in Capability]?: string | undefined };
  readonly traits: Omit<Traits, "recovery">;
  readonly budgets?: Partial<Budgets>;
  /** The longest label that the backend stores. At least 64; default 1,024. */
  readonly maxLabelLength?: number;
  /** For a backend that makes two sandboxes of a create that reaches it twice. The core then looks for a twin. */
  readonly mayMakeTwins?: boolean;
  /** For a backend on which any call boots a machine: only the guest can tell a sandbox from a blank one. */
  readonly bootsOnCall?: {
    idComesFromName(id: string): boolean;
    /** With "extend": the expiry that came with the machine's latest reply, since no record can hold it. */
    lastHeardExpiry?(id: string): Date | undefined;
  };

  /** The image of a sandbox that names none, where the provider's options choose it. `reuse` tells sandboxes apart by it. */
  readonly defaultImage?: string | undefined;
  /**
   * What a published port reaches: any of the sandbox's addresses, or only those that face outwards, so that `waitFor`
   * does not count a server on its loopback. Default "any" with namespaces, else "outward".
   */
  readonly portsReach?: "any" | "outward";
  /**
   * Each sandbox has a /var/tmp of its own, which its snapshots hold. The guest then keeps its records there, where
   * emptying /tmp does not harm them.
   */
  readonly privateVarTmp?: boolean;

  /**
   * Where this driver looks for sandboxes, such as "region us-east-1". Refs carry it, so it holds no secret and never
   * changes its spelling. It sends no request to the backend.
   */
  place?(signal: AbortSignal): Promise<string>;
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
  /** Those that were taken in the context's scope. */
  listSnapshots?(signal: AbortSignal): Promise<SnapshotRecord[]>;
  /**
   * Moves the end to `ttlMs` from now, but no earlier than it was and no later than `maxTtlMs` after the create. Gives
   * the expiry that then holds, as records must from then on. Safe to repeat, and to race.
   */
  extend?(id: string, request: ExtendRequest, signal: AbortSignal): Promise<Date>;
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
  /** With "extend": the most that this sandbox's life may ever be, for a timer that cannot be moved. */
  readonly maxTtlMs?: number | undefined;
  /**
   * Give the channel's shell the variable SANDPORT_ACTIVITY_FILE. From `init` on, the guest touches that file at every
   * call and while any job runs. End the sandbox once the file is this old.
   */
  readonly idleTimeoutMs?: number | undefined;
  /** Any text, and never empty. Records must give it back exactly. */
  readonly labels?: Readonly<Record<string, string>> | undefined;
  /**
   * Never empty, and `egress` allows all their domains. Give the channel's shell each `placeholder` as the variable
   * `name`, in a way that no snapshot keeps. The `value` must never enter the sandbox.
   */
  readonly secrets?:
    | readonly {
        readonly name: string;
        readonly placeholder: string;
        readonly value: string;
        readonly domains: readonly string[];
      }[]
    | undefined;
}

export interface ExtendRequest {
  readonly ttlMs: number;
  readonly maxTtlMs: number;
}

export interface SnapshotRecord {
  /** What `snapshot` gave. */
  readonly id: string;
  readonly createdAt?: Date | undefined;
}

export interface SandboxQuery {
  readonly token?: string | undefined;
  readonly nameKey?: string | undefined;
}

/** What a lookup says of a sandbox whose guest is silent. */
export type SandboxStatus = Pick<SandboxRecord, "state" | "endReason">;

export interface SandboxRecord {
  /** Up to 128 letters, digits, "_" and "-". */
  readonly id: string;
  readonly state: SandboxState;
  /** It is "terminated" to its users, but the backend has not finished with it, so `terminate` goes on waiting. */
  readonly ending?: boolean | undefined;
  /** Why a "terminated" sandbox ended, to follow "is gone:" in errors, such as "it ran out of memory". */
  readonly endReason?: string | undefined;
  /** Why it will never start, such as an image that does not exist. A create fails with this at once. */
  readonly failure?: SandboxError | undefined;
  /** The slow step that a "starting" sandbox is in, such as "Pulling the image.". It counts towards `startMs`, not `readyMs`. */
  readonly progress?: string | undefined;
  /** `find` added it because this driver made it, and the backend's listing does not show it yet. */
  readonly unlisted?: boolean | undefined;
  readonly label?: string | undefined;
  readonly createdAt?: Date | undefined;
  readonly expiresAt?: Date | undefined;
  readonly image?: string | undefined;
  readonly ports?: readonly number[] | undefined;
  readonly labels?: Readonly<Record<string, string>> | undefined;
}
