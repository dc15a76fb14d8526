import { expect, it } from "vitest";
import { parseReference } from "./image.ts";

const digest = `@sha256:${"a".repeat(64)}`;

it.each([
  ["redis", "docker.io", "redis:latest"],
  ["team/tool:1.0", "docker.io", "team/tool:1.0"],
  ["localhost:5000/tool", "localhost:5000", "localhost:5000/tool:latest"],
  [`a.example/x/y${digest}`, "a.example", `a.example/x/y${digest}`],
  [`python:3.13-slim${digest}`, "docker.io", `python:3.13-slim${digest}`],
])("reads %s", (image, registry, full) => {
  expect(parseReference(image)).toEqual({ registry, full });
});

it.each(["/", "./rootfs", "a/../b", "a?b", "a#b", "a b", "Redis", "a\n", "a".repeat(600)])("refuses %j", (image) => {
  expect(() => parseReference(image)).toThrow(expect.objectContaining({ code: "INVALID_INPUT" }));
});
