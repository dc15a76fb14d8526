import { expect, test } from "vitest";
import { parseLocation, parseMount } from "./paths.ts";
import { parseAge, parseDuration, parseMemory, parsePort, parsePortPair } from "./quantities.ts";

test.each([
  ["90s", 90_000],
  ["15m", 900_000],
  ["1h30m", 5_400_000],
  ["1h 30min", 5_400_000],
  ["1.5 Hours", 5_400_000],
  [".5s", 500],
  ["250ms", 250],
  ["7d", 604_800_000],
])("the duration %s is %i ms", (text, ms) => {
  expect(parseDuration(text)).toBe(ms);
});

test.each(["", "soon", "-5s", "1,5h", "1h30", "5 months", "1:30", "1e3s"])("%j is no duration", (text) => {
  expect(() => parseDuration(text)).toThrow("such as 90s");
});

test("a bare number is not guessed at, but zero needs no unit", () => {
  expect(() => parseDuration("30")).toThrow("Add a unit: 30s or 30m.");
  expect(() => parseDuration("0s")).toThrow("above zero");
  expect(parseAge("0")).toBe(0);
});

test("memory needs a unit", () => {
  expect(["512m", "512MB", "2g", "1.5 GiB"].map(parseMemory)).toEqual([512, 512, 2048, 1536]);
  expect(() => parseMemory("512")).toThrow("with its unit");
});

test("docker's HOST:GUEST port is refused with the reason", () => {
  expect(() => parsePort("8080:80")).toThrow("picked for you");
});

test("a mount is read-only unless it says rw", () => {
  expect(parseMount("/a:/b")).toEqual({ hostPath: "/a", path: "/b", readOnly: true });
  expect(parseMount("/a:/b:rw").readOnly).toBe(false);
  expect(() => parseMount("/a")).toThrow("HOST_PATH:SANDBOX_PATH");
});

test.each([
  ["dev:out/a:b", "dev", "out/a:b"],
  ["team/dev:a", "team/dev", "a"],
  ["dev:", "dev", "."],
  ["./a:b", undefined, "./a:b"],
  ["plain", undefined, "plain"],
])("the location %s is in %s at %s", (text, sandbox, path) => {
  expect(parseLocation(text)).toEqual({ sandbox, path });
});

test.for([
  ["3000", 3000, 3000],
  ["8080:80", 8080, 80],
  ["0:80", 0, 80],
  [":80", 0, 80],
] as const)("forwarding %s leads from port %i to port %i", ([text, hostPort, guestPort]) => {
  expect(parsePortPair(text)).toEqual({ hostPort, guestPort });
});

test.for(["", "0", "80:", "80:0", "65536", "http", "0.0.0.0:80:80"])("%j is no port to forward", (text) => {
  expect(() => parsePortPair(text)).toThrow("HOST_PORT:PORT");
});
