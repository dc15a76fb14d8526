import type { TransferOptions } from "@sandport/core";
import type { Invocation } from "../invocation.ts";
import { byteCount } from "../terminal/format.ts";

export function showingProgress({ terminal, signal }: Invocation, label: string): TransferOptions {
  terminal.status(label);
  return {
    signal,
    onProgress: ({ bytes, totalBytes }) =>
      terminal.status(`${label}: ${byteCount(bytes)}${totalBytes ? ` of ${byteCount(totalBytes)}` : ""}`),
  };
}

export function missingOnHost(path: string): (error: NodeJS.ErrnoException) => never {
  return (error) => {
    if (error.code !== "ENOENT") throw error;
    throw new Error(`There is no file or folder "${path}" on this machine.`, { cause: error });
  };
}
