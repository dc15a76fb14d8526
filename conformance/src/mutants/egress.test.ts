// Every runtime that claims egress has rules of its own to break. Namespaces' variants are in local.ts.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { missingPackage } from "@sandport/provider-local/stand-in-provider";
import { TestEngine } from "@sandport/provider-local/test-engine";
import { missingFor } from "@sandport/provider-local/variants";
import { expect, onTestFinished, test, vi } from "vitest";
import { describeUnless } from "../../../tests/support/requirements.ts";
import { bundle } from "../runner/bundle.ts";
import { build } from "./mutant.ts";

const DENIED = "L15 egress is denied";
const LISTED = "N1 a list of domains";
/** Below the point where the suite records what a local driver is told. */
const withEgress = (egress) => ({
  file: "provider-local/src/ownership/with-ownership.ts",
  from: ": driver.create(spec, signal)",
  to: `: driver.create({ ...spec, egress: ${egress} }, signal)`,
});
const noEngine = await new TestEngine().missing();

describeUnless(missingFor({}), "the suite catches on Google Cloud", () => {
  test("a template that always has the internet", async () => {
    const file = "provider-gcp/src/resources/template-shape.ts";
    const { failureOf } = await build("gcp-egress", {
      file,
      from: 'internet: egress === "allow"',
      to: "internet: true",
    });
    expect(await failureOf(DENIED)).toMatch(/expected 'allow' to deeply equal 'deny'/);
  });
});

// These cases set the process's variables, so they cannot run beside the other variants. The gateway's own source is
// bundled ahead, which leaves what it is told.
describeUnless(missingFor({}), "the suite catches a gateway", () => {
  const file = "provider-local/src/gateway/plan.ts";
  test.each([
    ["that ignores its list", 'egress === "allow" ? undefined : egress.domains', "undefined", "N1 only", /not listed/],
    [
      "that sends a secret to another host",
      "    secrets,",
      'secrets: secrets.map((secret) => ({ ...secret, domains: ["*.invalid"] })),',
      "N2 a secret goes",
      /what went elsewhere/,
    ],
  ])("%s", async (_, from, to, caseName, symptom) => {
    const { failureOf } = await build("gateway", { file, from, to });
    expect(await failureOf(caseName)).toMatch(symptom);
  });
});

describeUnless(noEngine, "the suite catches on Docker", () => {
  test("a container that is always on the bridge", async () => {
    const { failureOf } = await build("docker-egress", withEgress('"allow"'));
    expect(await failureOf(DENIED)).toMatch(/ways out when denied/);
  });
});

describeUnless(noEngine ?? (await missingPackage()), "the suite catches on microsandbox", () => {
  async function failureOf(caseName, change) {
    const home = mkdtempSync(join(tmpdir(), "sandport-"));
    onTestFinished(() => rmSync(home, { recursive: true }));
    vi.stubEnv("MSB_HOME", join(home, "microsandbox"));
    const { over } = await build("microsandbox-egress", change);
    return over({ home, moduleUrl: await bundle("@sandport/provider-local/stand-in") }).failureOf(caseName);
  }

  test("a machine whose egress is open by default", async () => {
    expect(await failureOf(DENIED, withEgress('spec.egress ?? "allow"'))).toMatch(/'allow' to.*'deny'/);
  });

  test("a list that is ignored", async () => {
    const change = withEgress('typeof spec.egress === "object" ? "allow" : spec.egress');
    expect(await failureOf(LISTED, change)).toMatch(/'allow' to deeply equal \{/);
  });

  test("nothing with no fault", async () => {
    expect([await failureOf(DENIED), await failureOf(LISTED)]).toEqual([undefined, undefined]);
  });
});
