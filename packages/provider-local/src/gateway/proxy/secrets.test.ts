import { expect, it } from "vitest";
import { withSecrets } from "./secrets.ts";

const secrets = [{ name: "A", placeholder: "stand-in", value: "real", domains: [] }];

it.each(["Authorization", "X-Api-Key", "PRIVATE-TOKEN", "x-goog-api-key", "Cookie"])("fills in %s", (name) =>
  expect(withSecrets(name, "stand-in, stand-in", secrets)).toBe("real, real"),
);

it.each(["User-Agent", "Origin", "X-GitHub-Api-Version", "Idempotency-Key", "Sec-WebSocket-Key"])(
  "leaves %s, which a server may repeat",
  (name) => expect(withSecrets(name, "stand-in", secrets)).toBe("stand-in"),
);

it("fills in Basic authentication's user too, and leaves another's as it was", () => {
  expect(withSecrets("authorization", `basic ${btoa("stand-in:")}`, secrets)).toBe(`basic ${btoa("real:")}`);
  expect(withSecrets("authorization", "Basic YTo", secrets)).toBe("Basic YTo");
});
