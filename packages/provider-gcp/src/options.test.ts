import { expect, test } from "vitest";
import { gcp } from "./gcp.ts";
import { parseOptions } from "./options.ts";

const ENGINE = "projects/p/locations/europe-west4/reasoningEngines/12";

test.each([
  [{ engine: "../x" }, "INVALID_INPUT", "options.engine"],
  [{ project: "a/b" }, "INVALID_INPUT", "options.project"],
  [{ location: "example.com/" }, "INVALID_INPUT", "options.location"],
  [{ location: "global" }, "INVALID_INPUT", "us-central1"],
  [{ endpoint: "localhost:80" }, "INVALID_INPUT", "options.endpoint"],
  [{ auth: "token" }, "INVALID_INPUT", "getAccessToken"],
  [{ callsPerSecond: 0.5 }, "INVALID_INPUT", "options.callsPerSecond"],
  [{ fetch: "yes" }, "INVALID_INPUT", "options.fetch"],
  [{ runtime: "python" }, "INVALID_INPUT", "plain-agent"],
  [{ runtime: "agent" }, "INVALID_INPUT", "options.image"],
  [{ image: "a" }, "UNSUPPORTED", '"agent"'],
  [{ runtime: "agent", image: "a", template: "1" }, "INVALID_INPUT", "options.template"],
  [{ engine: ENGINE, location: "us-central1" }, "INVALID_INPUT", "europe-west4"],
  [{ engine: "13", template: `${ENGINE}/sandboxEnvironmentTemplates/1` }, "INVALID_INPUT", "options.engine"],
  [{ tenantKey: "a" }, "UNSUPPORTED", "tenantKey"],
  [{ maxTtlMs: -1 }, "INVALID_INPUT", "maxTtlMs"],
])("%j is refused", (options, code, words) => {
  expect(() => gcp(options)).toThrow(expect.objectContaining({ code, message: expect.stringContaining(words) }));
});

test("a full name gives the project, the location and the engine", () => {
  const place = { project: "p", location: "europe-west4", engine: "12" };
  expect(parseOptions({ engine: ENGINE }).settings).toMatchObject(place);
  expect(parseOptions({ template: `${ENGINE}/sandboxEnvironmentTemplates/7` }).settings).toMatchObject({
    ...place,
    template: "7",
  });
});

test("a template of one's own fixes the size and the egress", () => {
  const { capabilities, traits } = gcp({ runtime: "shell", template: "7" });
  expect([capabilities.resources, capabilities.egress, traits.defaultEgress]).toEqual([false, false, "unknown"]);
  expect(gcp().capabilities).toMatchObject({ resources: true, egress: true, pause: true, egressDomains: false });
});
