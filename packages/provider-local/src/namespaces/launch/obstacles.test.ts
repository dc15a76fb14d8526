import { expect, it } from "vitest";
import { diagnose } from "./obstacles.ts";

const host = (settings: Record<string, string>, inContainer = false) => ({
  setting: (name: string) => settings[name],
  inContainer,
});
const ubuntu = host({ "kernel/apparmor_restrict_unprivileged_userns": "1" });

it.each([
  ["bwrap: setting up uid map: Permission denied", ubuntu, "AppArmor profile"],
  ["bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted", ubuntu, "AppArmor profile"],
  ["unshare: unshare failed: Operation not permitted", host({}, true), "seccomp=unconfined"],
  ["bwrap: No permissions to create new namespace", host({ "kernel/unprivileged_userns_clone": "0" }), "clone=1"],
  ["mkdir: cannot create directory: No space left on device", ubuntu, "Mend what that names"],
])("finds the remedy for %j", (output, facts, remedy) => {
  expect(diagnose(output, facts)).toEqual({
    reason: expect.stringContaining(output),
    remedy: expect.stringContaining(remedy),
  });
});
