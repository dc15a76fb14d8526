import { type CommandEnd, type ErrorCode, type OutputChunk, SandboxError } from "@sandport/core";
import { poll } from "@sandport/core/internal";
import { expect } from "vitest";
import type { AnySandbox } from "./backend.ts";
import { patiently } from "./patience.ts";

/** The error of a call that has to fail with `code`, or with one of several. */
export async function failure(
  call: Promise<unknown> | (() => unknown),
  code: ErrorCode | readonly ErrorCode[],
  details: Partial<Pick<SandboxError, "effect" | "retryable" | "errno" | "sandboxId" | "jobId">> = {},
): Promise<SandboxError> {
  const codes: readonly string[] = typeof code === "string" ? [code] : code;
  let value: unknown;
  try {
    value = await (typeof call === "function" ? call() : call);
  } catch (error) {
    if (!SandboxError.is(error)) return expect.fail(`Expected a SandboxError, and got ${String(error)}`);
    if (!codes.includes(error.code)) expect.fail(`Expected ${code}, and got ${error.code}: ${error.message}`);
    expect({ ...error }, error.message).toMatchObject(details);
    return error;
  }
  return expect.fail(`Expected ${code}, but the call gave ${JSON.stringify(value)?.slice(0, 300)}`);
}

/** Waits for a condition. Only a failure takes as long as `timeoutMs`. */
export async function until<T>(what: string, holds: () => T, timeoutMs = 60_000): Promise<NonNullable<Awaited<T>>> {
  const limitMs = patiently(timeoutMs);
  const value = await poll(async () => (await holds()) || undefined, { timeoutMs: limitMs, maxIntervalMs: 500 });
  return value ?? expect.fail(`Waited ${limitMs} ms in vain until ${what}`);
}

/** The output of a script that has to succeed. */
export async function sh(box: AnySandbox, script: string): Promise<string> {
  const result = await box.run(script);
  expect(result, `${script.slice(0, 200)}\n${result.stderr}`).toMatchObject({ status: "exited", exitCode: 0 });
  return result.stdout;
}

export interface Collected {
  readonly stdout: Buffer;
  readonly stderr: Buffer;
  readonly chunks: OutputChunk[];
  readonly end: CommandEnd;
}

export async function collect(output: AsyncIterable<OutputChunk | CommandEnd>): Promise<Collected> {
  const items = await toArray(output);
  const chunks = items.filter((item) => item.type !== "end");
  expect(items.slice(chunks.length), "one ending, and last").toMatchObject([{ type: "end" }]);
  const bytes = (type: string): Buffer => Buffer.concat(chunks.filter((c) => c.type === type).map((c) => c.data));
  return { stdout: bytes("stdout"), stderr: bytes("stderr"), chunks, end: items.at(-1) as CommandEnd };
}

export async function toArray<T>(items: AsyncIterable<T>): Promise<T[]> {
  const all: T[] = [];
  for await (const item of items) all.push(item);
  return all;
}

/** Unlike `toEqual`, this is quick on megabytes and brief about a difference. */
export function expectBytes(actual: Uint8Array, expected: Uint8Array): void {
  expect(actual.length, "the number of bytes").toBe(expected.length);
  if (Buffer.compare(actual, expected) === 0) return;
  expect.fail(`The bytes differ from offset ${actual.findIndex((byte, index) => byte !== expected[index])} on`);
}
