import { expect, it } from "vitest";
import { isOpenToSandboxes } from "./destinations.ts";

const host = ["192.0.2.10", "2001:db8::10"];

it.each([
  ...["127.0.0.1", "127.8.9.1", "0.0.0.0", "::1", "::", "::ffff:127.0.0.1", "::ffff:7f00:1"],
  ...["192.0.2.10", "::ffff:192.0.2.10", "2001:db8:0::10"],
  ...["169.254.1.1", "::ffff:169.254.1.1", "fe80::1%eth0", "224.0.0.1", "255.255.255.255"],
])("closes %s", (address) => expect(isOpenToSandboxes(address, host)).toBe(false));

it.each(["192.0.2.11", "::ffff:192.0.2.11", "10.1.2.3", "2001:db8::11"])("opens %s", (address) =>
  expect(isOpenToSandboxes(address, host)).toBe(true),
);
