import { describe, expect, test } from "vitest";
import { coreMutants } from "./core.ts";
import { driverMutants } from "./driver.ts";
import { guestMutants } from "./guest.ts";
import { build } from "./mutant.ts";

// The columns show that the same cases pass on the code as it is.
describe.runIf(process.platform === "linux").concurrent("the suite catches", { timeout: 300_000 }, () => {
  for (const [part, mutants] of Object.entries({ core: coreMutants, guest: guestMutants, driver: driverMutants })) {
    for (const mutant of mutants) {
      test(`a ${part} that ${mutant.fault}`, async () => {
        const { failureOf } = await build(mutant.subject, mutant);
        expect((await failureOf(mutant.caughtBy)) ?? "The case passed.").toMatch(mutant.symptom);
      });
    }
  }

  test("nothing in a bundle with no fault", async () => {
    const { failureOf } = await build("namespaces");
    expect(await failureOf("D3 a command runs once")).toBeUndefined();
  });
});
