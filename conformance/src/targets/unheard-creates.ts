// For the backends that are tested through a relay in front of their real API.
import type { ProviderOptions } from "@sandport/core";
import type { Fault } from "@sandport/emulators";
import { expect } from "vitest";
import type { AnyProvider } from "../suite/backend.ts";
import { failure, until } from "../suite/checks.ts";

interface Relayed {
  relay: { inject(fault: Fault, aim: { operation: string }): unknown };
  provider: AnyProvider;
  sent(operation: string): number;
}

/** After these the backend has made nothing, and the caller cannot know that. */
export const unheard: readonly Fault[] = ["drop-request", "hang", 500, 503];

export async function expectUnheardCreatesSentOnce(
  relayed: (options: ProviderOptions) => Promise<Relayed>,
): Promise<void> {
  const tryWith = async (fault: Fault): Promise<void> => {
    const { relay, provider, sent } = await relayed({ budgets: { readyMs: 3000 } });
    relay.inject(fault, { operation: "create" });
    await failure(provider.create(), "OUTCOME_UNKNOWN");
    await until("the relay has the request", () => sent("create"));
    expect(sent("create")).toBe(1);
  };
  await Promise.all(unheard.map(tryWith));
}
