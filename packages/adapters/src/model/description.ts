import type { Sandbox } from "@sandport/core";

/** What a model needs to know about any sandport sandbox. */
export function describeSandbox(timeoutMs: number, sandbox?: Sandbox): string {
  return [
    "Commands run in an isolated Linux sandbox.",
    ...(sandbox ? [`They start in ${sandbox.workdir}, which relative paths also resolve against.`] : []),
    "Each has a fresh shell: files and processes started with & stay, but cd and export do not.",
    `By default a command is stopped after ${timeoutMs / 1000} s.`,
  ].join(" ");
}
