import { type Sandbox, SandboxError } from "@sandport/core";
import {
  BaseSandbox,
  type ExecuteResponse,
  type FileDownloadResponse,
  type FileOperationError,
  type FileUploadResponse,
} from "deepagents";
import { currentSignal } from "./current-call.ts";
import type { Liveness } from "./liveness.ts";

const REFUSALS: Record<string, FileOperationError> = {
  FILE_NOT_FOUND: "file_not_found",
  INVALID_INPUT: "invalid_path",
  ENOTDIR: "invalid_path",
  EISDIR: "is_directory",
  EACCES: "permission_denied",
  EROFS: "permission_denied",
};

/**
 * The framework's own file tools, which run shell commands and parse what they print. They would take a cut or
 * timed-out listing for a complete one, so they get an `execute` of their own, which throws instead.
 */
export class FileTools extends BaseSandbox {
  readonly id: string;
  readonly #sandbox: Sandbox;
  readonly #liveness: Liveness;
  readonly #timeoutMs: number;

  constructor(sandbox: Sandbox, liveness: Liveness, timeoutMs: number) {
    super();
    this.id = sandbox.id;
    this.#sandbox = sandbox;
    this.#liveness = liveness;
    this.#timeoutMs = timeoutMs;
  }

  async execute(command: string): Promise<ExecuteResponse> {
    const options = { timeoutMs: this.#timeoutMs, signal: currentSignal() };
    const result = await this.#liveness.watch(this.#sandbox.run(command, options));
    if (result.status !== "exited" || result.truncated) {
      const problem = result.truncated ? "gave too much output" : "took too long";
      const message = `The file operation ${problem}. Use a narrower path, under ${this.#sandbox.workdir}.`;
      throw new SandboxError("LIMIT_EXCEEDED", message, { effect: "unknown" });
    }
    return { output: result.stdout || (result.ok ? "" : result.stderr), exitCode: result.exitCode, truncated: false };
  }

  async uploadFiles(files: [string, Uint8Array][]): Promise<FileUploadResponse[]> {
    const responses: FileUploadResponse[] = [];
    // In order, since a later entry may replace an earlier one.
    for (const [path, content] of files) {
      const written = this.#liveness.watch(this.#sandbox.files.write(path, content, { signal: currentSignal() }));
      responses.push({ path, error: await written.then(() => null, asRefusal) });
    }
    return responses;
  }

  downloadFiles(paths: string[]): Promise<FileDownloadResponse[]> {
    return Promise.all(
      paths.map((path) =>
        this.#liveness.watch(this.#sandbox.files.read(path, { signal: currentSignal() })).then(
          (content) => ({ path, content, error: null }),
          (error: unknown) => ({ path, content: null, error: asRefusal(error) }),
        ),
      ),
    );
  }
}

/** Rethrows what the framework has no word for, so that an outage never reads as a missing file. */
function asRefusal(error: unknown): FileOperationError {
  const refusal = SandboxError.is(error) ? (REFUSALS[error.errno ?? ""] ?? REFUSALS[error.code]) : undefined;
  if (refusal === undefined) throw error;
  return refusal;
}
