import { expect, it } from "vitest";
import { type Container, recordOf } from "./containers.ts";

const failureOf = (State: Container["State"]) =>
  recordOf({ Id: "a".repeat(64), State, Config: { Labels: { "sandport.v1.image": "tool" } } } as never).failure;

it.each([
  ['exec: "/bin/sh": stat /bin/sh: no such file or directory', "UNSUPPORTED", /tool has no \/bin\/sh/],
  ["the requested cgroup controller `cpu` is not available", "UNSUPPORTED", /delegate that cgroup controller/],
  ["unable to find user ghost", "PROVIDER_UNAVAILABLE", /container of tool: unable to find user ghost/],
])("a container whose start failed with %s says why", (words, code, message) => {
  expect(failureOf({ Status: "created", Error: words })).toMatchObject({
    code,
    effect: "none",
    retryable: false,
    message: expect.stringMatching(message),
  });
});

it("has no failure while it may yet start, or once it runs", () => {
  expect(failureOf({ Status: "created", Error: "" })).toBeUndefined();
  expect(failureOf({ Status: "running", Error: "an earlier start" })).toBeUndefined();
});
