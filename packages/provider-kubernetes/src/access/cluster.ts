import type { Agent } from "node:http";
import type { RequestOptions } from "node:https";
import { type ErrorCode, SandboxError } from "@sandport/core";

/** Where the API server is, and how to prove who we are. */
export interface Cluster {
  /** With no final slash. It may have a path, as behind a gateway. */
  readonly server: string;
  readonly namespace: string | undefined;
  readonly proxyUrl?: string | undefined;
  /** Asks their source anew, which may mean running a plugin. */
  credentials(): Promise<Credentials>;
}

export interface Credentials {
  readonly options: Pick<RequestOptions, "ca" | "cert" | "key" | "servername" | "rejectUnauthorized" | "auth">;
  readonly headers?: Readonly<Record<string, string>> | undefined;
  /** Read for every request, since whoever keeps it rotates it. */
  readonly tokenFile?: string | undefined;
  /** Only for a SOCKS proxy. */
  readonly agent?: Agent | undefined;
}

export function accessError(code: ErrorCode, message: string): SandboxError {
  return new SandboxError(code, message, { effect: "none" });
}

/** What a parser adds below its first line is an excerpt of the file, which holds secrets. */
export function firstLineOf(error: unknown): string {
  return (error instanceof Error ? error.message : String(error)).trim().split("\n")[0] ?? "";
}
