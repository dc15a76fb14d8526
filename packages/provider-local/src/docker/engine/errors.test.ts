import { expect, it } from "vitest";
import { dockerStatus } from "./errors.ts";

it.each([
  ["container ebc1 does not exist in database: no such container", true, 404],
  ["container ebc1 does not exist in database: no such container", false, 500],
  ["fill out specgen: c:d: invalid mount option", false, 400],
  ["listen tcp 127.0.0.1:80: bind: address already in use", false, 500],
])("a 500 that says %s, where 404 is expected: %s, counts as %i", (words, expects404, status) => {
  expect(dockerStatus(500, words, { expects404 })).toBe(status);
});
