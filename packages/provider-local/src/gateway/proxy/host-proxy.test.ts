import { expect, it } from "vitest";
import { hostProxyFor } from "./host-proxy.ts";

const proxyFor = (host: string, exempt: string, https = "proxy.test:3128") =>
  hostProxyFor({ http: undefined, https, exempt }, "https", { host, port: 443 })?.href;

it.each([
  ["corp.test", "corp.test"],
  ["git.corp.test", "other.test, CORP.test"],
  ["git.corp.test", ".corp.test"],
  ["git.corp.test", "*.corp.test"],
  ["git.corp.test", "corp.test:443"],
  ["10.1.2.3", "10.0.0.0/8"],
  ["2001:db8::1", "[2001:db8::1]"],
  ["any.test", "*"],
])("goes direct to %s with NO_PROXY=%s", (host, exempt) => expect(proxyFor(host, exempt)).toBeUndefined());

it.each([
  ["corp.test", ""],
  ["notcorp.test", "corp.test"],
  ["corp.test", "corp.test:8443"],
  ["11.1.2.3", "10.0.0.0/8,2.3,no/range"],
])("takes the proxy to %s with NO_PROXY=%s", (host, exempt) =>
  expect(proxyFor(host, exempt)).toBe("http://proxy.test:3128/"),
);

it("passes over a proxy that does not speak HTTP", () => {
  expect(proxyFor("any.test", "", "socks5://proxy.test:1080")).toBeUndefined();
});
