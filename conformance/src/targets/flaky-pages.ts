import { controlsOf } from "@sandport/emulators/internal";
import { expect } from "vitest";
import type { AnyProvider } from "../suite/backend.ts";
import { failure } from "../suite/checks.ts";

/** For a provider with a short `retryMs`, whose `ids` fill more than one page. */
export async function expectPagesRetried(
  emulator: object,
  ids: readonly string[],
  provider: AnyProvider,
): Promise<void> {
  const { pickFaults } = controlsOf(emulator);
  const failPages = (fails: (request: number) => boolean): void => {
    let requests = 0;
    pickFaults(({ operation }) => (operation === "list" && fails(++requests) ? 503 : undefined));
  };
  try {
    // No two requests in a row succeed, so a listing that began again after each failure would never end.
    failPages((request) => request % 2 === 0);
    expect((await provider.list()).map(({ id }) => id).sort()).toEqual(ids.toSorted());

    failPages((request) => request > 1);
    await failure(provider.list(), "PROVIDER_UNAVAILABLE", { effect: "none" });
  } finally {
    pickFaults(undefined);
  }
}
