// Compiles the rules to classic BPF, the form in which the kernel takes a seccomp filter.
import { readFileSync, writeFileSync } from "node:fs";
import { constants } from "node:os";
import { RULES, type Rule } from "./rules.ts";
import { ABIS, type Abi, LAST_KNOWN, nativeAbi, numberOf } from "./syscalls.ts";

/** A jump counts the instructions that it skips. */
type Instruction = readonly [code: number, ifTrue: number, ifFalse: number, operand: number];

const [LOAD, IF_EQUAL, IF_ABOVE, IF_ANY_BIT, RETURN] = [0x20, 0x15, 0x25, 0x45, 0x06];
/** In struct seccomp_data. The kernel reads only the low half of every argument that a rule tests, or fails the call. */
const OFFSETS = { call: 0, abi: 4, firstArgument: 16 };

const load = (field: keyof typeof OFFSETS): Instruction => [LOAD, 0, 0, OFFSETS[field]];
const fail = (errno: number): Instruction => [RETURN, 0, 0, 0x00050000 + errno];
const ALLOW: Instruction = [RETURN, 0, 0, 0x7fff0000];
const KILL: Instruction = [RETURN, 0, 0, 0x80000000];

/** Why no launcher can load the filter on this machine, as a sentence. */
export function whyNoFilter(): string | undefined {
  if (!nativeAbi()) return `The filter is for x86-64 and arm64, and this is ${process.arch}.`;
  return /^Seccomp:/m.test(readFileSync("/proc/self/status", "utf8")) ? undefined : "This kernel has no seccomp.";
}

let compiled: Buffer | undefined;

export function writeFilter(path: string): void {
  compiled ??= compileFilter();
  writeFileSync(path, compiled);
}

/** One program for every ABI. A process that calls the kernel in any other way is killed. */
export function compileFilter(): Buffer {
  const sections = (Object.keys(ABIS) as Abi[]).flatMap((abi) => onlyIf(IF_EQUAL, ABIS[abi], section(abi)));
  return Buffer.concat([load("abi"), ...sections, KILL].map(encode));
}

function section(abi: Abi): Instruction[] {
  const checks = RULES.flatMap((rule) =>
    rule.calls.flatMap((call) => {
      const number = numberOf(call, abi);
      return number === null ? [] : onlyIf(IF_EQUAL, number, verdict(rule));
    }),
  );
  // A later call looks as it does on an older kernel, which programs expect. The x32 ABI's numbers are up there too.
  return [load("call"), ...onlyIf(IF_ABOVE, LAST_KNOWN, [fail(constants.errno.ENOSYS)]), ...checks, ALLOW];
}

function verdict({ errno, when }: Rule): Instruction[] {
  const refuse = fail(errno);
  if (!when) return [refuse];
  if ("anyBitOf" in when) return [load("firstArgument"), ...onlyIf(IF_ANY_BIT, when.anyBitOf, [refuse]), ALLOW];
  const [values, listed, unlisted] = "oneOf" in when ? [when.oneOf, refuse, ALLOW] : [when.noneOf, ALLOW, refuse];
  return [load("firstArgument"), ...values.flatMap((value) => onlyIf(IF_EQUAL, value, [listed])), unlisted];
}

function onlyIf(test: number, operand: number, body: readonly Instruction[]): Instruction[] {
  return [[test, 0, body.length, operand], ...body];
}

/** Throws for a jump that is too long for its byte. */
function encode([code, ifTrue, ifFalse, operand]: Instruction): Buffer {
  const bytes = Buffer.allocUnsafe(8);
  bytes.writeUInt16LE(code, 0);
  bytes.writeUInt8(ifTrue, 2);
  bytes.writeUInt8(ifFalse, 3);
  bytes.writeUInt32LE(operand, 4);
  return bytes;
}
