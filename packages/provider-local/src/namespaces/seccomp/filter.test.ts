import { rmSync } from "node:fs";
import { constants } from "node:os";
import { afterAll, describe, expect, it } from "vitest";
import { describeUnless, missingProgram } from "../../../../../tests/support/requirements.ts";
import { openFolder } from "../../../test/namespaces/caller.ts";
import { missingFor, namespacesVariant } from "../../../test/namespaces/variants.ts";
import { namespacesWarnings } from "../availability.ts";
import { compileFilter } from "./filter.ts";
import { ABIS, nativeAbi, numberOf } from "./syscalls.ts";

const errnoName = (errno) => Object.keys(constants.errno).find((name) => constants.errno[name] === errno);

/** Runs the program as the kernel would, for the ABIs that this machine's kernel may not have. */
function verdictOn(abi, call, argument = 0) {
  const program = compileFilter();
  let value = 0;
  for (let at = 0; ; at += 8) {
    const [code, operand] = [program.readUInt16LE(at), program.readUInt32LE(at + 4)];
    if (code === 0x06) return { 2147418112: "allowed", 2147483648: "killed" }[operand] ?? errnoName(operand & 0xffff);
    if (code === 0x20) value = { 0: call, 4: abi, 16: argument }[operand];
    else {
      const holds = { 21: value === operand, 37: value > operand, 69: (value & operand) !== 0 }[code];
      at += 8 * program[at + (holds ? 2 : 3)];
    }
  }
}

describe("the compiled filter", () => {
  it.each([
    ["x64", { read: 0, keyctl: 250, clone: 56, socket: 41 }],
    ["ia32", { read: 3, keyctl: 288, clone: 120, socket: 359 }],
    ["arm64", { read: 63, keyctl: 219, clone: 220, socket: 198 }],
  ])("goes by the numbers of %s", (name, { read, keyctl, clone, socket }) => {
    const calls = [[read], [keyctl], [clone, 0x3d0f00], [clone, 0x10000011], [socket, 10], [socket, 40], [466], [467]];
    expect(calls.map((call) => verdictOn(ABIS[name], ...call)).join(" ")).toBe(
      "allowed EPERM allowed EPERM allowed EAFNOSUPPORT allowed ENOSYS",
    );
  });

  it("leaves no way around by another ABI", () => {
    expect(verdictOn(ABIS.x64, 0x40000000 + 250), "x32's keyctl").toBe("ENOSYS");
    expect(verdictOn(ABIS.ia32, 102, 1), "socket through socketcall").toBe("ENOSYS");
    expect(verdictOn(0x40000028, 311), "32-bit ARM's keyctl").toBe("killed");
  });
});

for (const launcher of ["bubblewrap", "perl"] as const) {
  describeUnless(missingFor({ launcher }) ?? missingProgram("perl"), `a sandbox of ${launcher}`, () => {
    const home = openFolder();
    afterAll(() => rmSync(home, { recursive: true }));

    it("is refused what the kernel would otherwise consider, and keeps the rest", async () => {
      const expected = [
        ["add_key", "0, 0, 0", "EPERM"],
        ["request_key", "0, 0, 0", "EPERM"],
        ["io_uring_setup", "0, 0", "EPERM"],
        ["perf_event_open", "0, 0, 0, 0, 0", "EPERM"],
        ["userfaultfd", "1", "EPERM"],
        ["setns", "-1, 0", "EPERM"],
        ["clone3", "0, 0", "ENOSYS"],
        ["unshare", "0x10000000", "EPERM"],
        ["unshare", "0x400", "allowed"],
        ["socket", "40, 1, 0", "EAFNOSUPPORT"],
        ["socket", "17, 3, 0", "EAFNOSUPPORT"],
        ["socket", "16, 3, 0", "allowed"],
        ["personality", "0x400000", "EPERM"],
        ["personality", "0x40000", "allowed"],
      ];
      const script = expected.map(
        ([call, args]) => `print syscall(${numberOf(call, nativeAbi())}, ${args}) < 0 ? $! + 0 : 0, " ";`,
      );
      await using provider = namespacesVariant({ home, launcher });
      await using box = await provider.create();
      const errnos = (await box.run(["perl", "-e", script.join("")])).stdout.split(" ");
      const outcomes = errnos.map((errno) => (errno === "0" ? "allowed" : errnoName(Number(errno))));
      expect(expected.map(([call, args], index) => [call, args, outcomes[index]])).toEqual(expected);
      expect((await namespacesWarnings(launcher)).join()).not.toContain("seccomp");
    });
  });
}

describeUnless(missingFor({ launcher: "unshare" }), "a launcher that cannot load the filter", () => {
  it("is named, with the remedy", async () => {
    expect((await namespacesWarnings("unshare"))[0]).toMatch(/no seccomp filter.*unshare.*Install bubblewrap/);
  });
});
