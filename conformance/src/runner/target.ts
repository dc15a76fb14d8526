import type { Backend } from "../suite/backend.ts";
import type { Case } from "../suite/case.ts";

/** One column of the matrix. */
export interface Target<B extends Backend = Backend> {
  /** The provider's name, such as "gcp:shell". */
  readonly name: string;
  /** Tells apart the columns of one provider: an image, a shell, an emulator's switch. */
  readonly variant?: string;
  /** What answers the requests. An "emulated" backend must have an `emulator`. */
  readonly evidence: "real" | "emulated" | "stand-in";
  /** Only these lines ("D3") and groups ("K"). A variant that has it runs in `npm test` and with --variants. */
  readonly only?: readonly string[];
  /** Only the first case of each line, where the whole suite would take too long. */
  readonly firstOfEachLine?: boolean;
  /** For a backend whose sandboxes would starve each other of processor time. */
  readonly oneAtATime?: boolean;
  /** What this machine lacks for the column, if anything. */
  missing?(): string | undefined | Promise<string | undefined>;
  /** CI runs it in a step of its own. So what it lacks fails only a run that asks for it, and never `npm test`. */
  readonly ownStep?: boolean;
  /** Its `child.module` may be a workspace's name or a TypeScript file's URL: the runner bundles it. */
  open(): Promise<B>;
  /** Beyond those for every provider. They are left out of a live run. */
  readonly cases?: readonly Case<B>[];
  /** The same provider on the user's own account, set up from the environment. */
  readonly live?: {
    /** What a run makes there besides sandboxes and snapshots, and whether that stays. */
    readonly alsoCreates?: string;
    open(): Promise<Backend>;
  };
}

/** Checks a target's cases against its own kind of backend, then lets it stand in a list with the others. */
export function target<B extends Backend>(definition: Target<B>): Target {
  return definition as unknown as Target;
}

export function titleOf({ name, variant }: Target): string {
  return variant ? `${name}/${variant}` : name;
}
