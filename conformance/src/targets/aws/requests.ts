import type { AwsBackend } from "./backend.ts";

/** Gives a function that lists the operations which the emulator has received since this call, or its own last one. */
export function watchRequests({ emulator }: AwsBackend): () => string[] {
  let seen = emulator.requests.length;
  return () => {
    const operations = emulator.requests.slice(seen).map((request) => request.operation);
    seen = emulator.requests.length;
    return operations;
  };
}
