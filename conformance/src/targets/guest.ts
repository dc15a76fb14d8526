// Columns that try the guest itself, more than any provider.
import { smallDiskCases } from "../cases/disk.ts";
import { withFirstGuest } from "../faults/first-guest.ts";
import { tap } from "../faults/tap.ts";
import { type Target, target } from "../runner/target.ts";
import type { Backend } from "../suite/backend.ts";
import { canStartMachines, type Machine, startMachine } from "./bare/machine.ts";
import { bare } from "./bare/provider.ts";
import { openNamespaces } from "./namespaces.ts";

export async function openSmallDisks(): Promise<Backend> {
  const machines = new Map<string, Machine>();
  return {
    provider: (common) => bare({ machines, boot: () => startMachine(64), replyBytes: 4 * 1024 * 1024, ...common }),
    // No other process can reach these machines, and no case of this column asks one to.
    child: { module: new URL("./bare/provider.ts", import.meta.url).href, export: "bare" },
  };
}

export const guestTargets: readonly Target[] = [
  target({
    name: "local:namespaces",
    variant: "guest-0.1.0",
    evidence: "real",
    only: ["L", "C", "D", "J", "K", "F", "P", "R9"],
    missing: () => (process.platform === "linux" ? undefined : "Linux"),
    async open() {
      const backend = await openNamespaces();
      return { ...backend, provider: (common) => tap(backend.provider(common), { carry: withFirstGuest }).provider };
    },
  }),
  target({
    name: "bare",
    variant: "small-disk",
    evidence: "real",
    only: ["R5"],
    missing: () => (canStartMachines() ? undefined : "unshare, with user namespaces"),
    open: openSmallDisks,
    cases: smallDiskCases,
  }),
];
