// One of the processes that race for a name: the provider that it uses, behind a listing that may lag.
import type { ProviderOptions, SandboxProvider } from "@sandport/core";
import type { SandboxRecord } from "@sandport/core/driver";
import { tap } from "../faults/tap.ts";
import type { ChildRecipe } from "../suite/backend.ts";
import { draw } from "./draw.ts";

export interface Lag {
  /** How long after its create began a sandbox is first listed. */
  readonly ms: number;
  /** Each sandbox gets a lag of its own, up to `ms`, so that a younger may be listed before an older. */
  readonly uneven: boolean;
}

type RacerOptions = ProviderOptions & { recipe: ChildRecipe; lag: Lag };

export async function racer({ recipe, lag, ...options }: RacerOptions): Promise<SandboxProvider> {
  const original = (await import(recipe.module))[recipe.export]({ ...recipe.options, ...options });
  const isListed = ({ id, createdAt }: SandboxRecord): boolean =>
    Date.now() - (createdAt?.getTime() ?? 0) >= lag.ms * (lag.uneven ? draw(0, id) : 1);
  return tap(original, {
    async carry(call) {
      const reply = await call.send();
      return call.operation === "find" && lag.ms > 0 ? (reply as SandboxRecord[]).filter(isListed) : reply;
    },
  }).provider;
}
