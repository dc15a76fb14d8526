import type { Driver, SandboxRecord, SandboxStatus } from "../driver/driver.ts";
import type { SandboxAddress } from "../formats/ref.ts";
import type { Workload } from "../formats/workload-note.ts";

type Signal = AbortSignal | undefined;

/** The steps of a lifecycle that a backend's quirk can change. Unlike a driver's own methods, they do their retrying. */
export interface Steps {
  /** The backend's word on a sandbox whose guest is silent, in one try. Undefined where only the guest can tell. */
  readonly lookUp: ((id: string, signal: Signal) => Promise<SandboxStatus>) | undefined;
  /** The records that carry a name. */
  findHolders(nameKey: string, signal: Signal): Promise<SandboxRecord[]>;
  /** Whether its creator may still be on the way to its guest. */
  mayBeStarting(record: SandboxRecord): boolean;
  /** A running machine answered, but not as this sandbox. Says what that means; see `Finding`. */
  meetStranger(id: string, answer: "blank" | "replaced"): Promise<"blank" | "gone" | "vacant" | "starting">;
  /** When a sandbox that has just answered ends, as far as the backend knows. */
  expiryIn(record: SandboxRecord): Date | undefined;
  /** Racing creates get this same machine, and only `init` says whose it is. */
  isShared(id: string): boolean;
  /** The machine has answered its `init`, or never will. */
  afterCreate(id: string, token: string): Promise<void>;
  beforeWorkload(address: SandboxAddress, workload: Workload, signal: Signal): Promise<void>;
  beforePause(address: SandboxAddress, signal: Signal): Promise<void>;
  /** Gives the backend's id for it. */
  takeSnapshot(source: SnapshotSource, signal: Signal): Promise<string>;
  /** Whether a request that is still on its way could undo a delete. */
  mayComeBack(id: string): boolean;
  /** Resolves once a delete that was accepted is known to have worked. */
  confirmDelete(id: string, signal: Signal): Promise<void>;
}

export interface SnapshotSource {
  readonly address: SandboxAddress;
  readonly name: string | undefined;
  /** Told of a new generation as soon as there is one. */
  rebind(address: SandboxAddress): void;
}

/** A driver with its quirks dealt with, so that the rest of the core asks about none. */
export type AdaptedDriver = Driver & Steps;

/** Unlike a spread, this keeps the methods and getters of a driver that is a class. */
export function wrap<Inner extends object, Changes extends object>(inner: Inner, changes: Changes): Inner & Changes {
  return new Proxy(changes as Inner & Changes, {
    get(_, key) {
      if (Object.hasOwn(changes, key)) return Reflect.get(changes, key);
      const member: unknown = Reflect.get(inner, key);
      return typeof member === "function" ? member.bind(inner) : member;
    },
  });
}
