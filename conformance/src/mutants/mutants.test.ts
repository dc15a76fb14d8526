import { describe, expect, test } from "vitest";
import { awsMutants } from "./aws.ts";
import { commandsMutants } from "./commands.ts";
import { deliveryMutants } from "./delivery.ts";
import { filesMutants } from "./files.ts";
import { gcpMutants } from "./gcp.ts";
import { guestMutants } from "./guest.ts";
import { lifecycleMutants } from "./lifecycle.ts";
import { localMutants } from "./local.ts";
import { build } from "./mutant.ts";

const parts = {
  core: [...deliveryMutants, ...commandsMutants, ...filesMutants, ...lifecycleMutants],
  guest: guestMutants,
  driver: [...localMutants, ...gcpMutants, ...awsMutants],
};

// The columns show that the same cases pass on the code as it is.
describe.runIf(process.platform === "linux").concurrent("the suite catches", { timeout: 300_000 }, () => {
  for (const [part, mutants] of Object.entries(parts)) {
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
