// Starts and ends the job that serves a context's cells.
import { randomUUID } from "node:crypto";
import { type Job, type Sandbox, SandboxError } from "@sandport/core";
import { LANGUAGES, type Language } from "./languages.ts";
import { closeScript, openScript } from "./scripts.ts";

export interface Server {
  readonly sandbox: Sandbox;
  readonly id: string;
  readonly language: Language;
  readonly cwd: string | undefined;
}

const CLOSE_TIMEOUT_MS = 60_000;

/** Resolves once a server is running: a new one, or the one that was there. */
export async function ensureServer(server: Server, signal: AbortSignal | undefined): Promise<void> {
  const { program } = LANGUAGES[server.language];
  const job = await startJob(server, signal);
  const complaints: string[] = [];
  for await (const { type, text } of job.lines({ signal })) {
    if (type === "stderr") complaints.push(text);
    else if (text === "ready") return;
    else if (text === "missing") {
      const message = `A ${server.language} context needs ${program} on the sandbox's PATH. Install it, or use an image that has it.`;
      throw new SandboxError("UNSUPPORTED", message, { effect: "none" });
    } else if (text.startsWith("taken ")) {
      const message = `A ${text.slice("taken ".length)} context has this name. Close it, or choose another name.`;
      throw new SandboxError("CONFLICT", message, { effect: "none" });
    }
  }
  const message = `${program} ended before it could take a cell. ${complaints.slice(-10).join("\n")}`.trim();
  throw new SandboxError("GUEST_REFUSED", message, { effect: "none", jobId: job.id });
}

async function startJob({ sandbox, id, language, cwd }: Server, signal: AbortSignal | undefined): Promise<Job> {
  // A runtime with no keys cannot keep a cell to one run, and the key makes it say so before any request.
  const options = { cwd, env: LANGUAGES[language].env, idempotencyKey: randomUUID(), signal };
  try {
    return await sandbox.start(openScript(id, language), { ...options, leftovers: "end" });
  } catch (cause) {
    if (!SandboxError.is(cause, "UNSUPPORTED")) throw cause;
    const message = `A code context needs keyed jobs, which this runtime lacks. ${cause.message}`;
    throw new SandboxError("UNSUPPORTED", message, { effect: "none", cause });
  }
}

export async function endServer({ sandbox, id }: Server, signal: AbortSignal | undefined): Promise<void> {
  const { ok, jobId } = await sandbox.run(closeScript(id), { cwd: "/", timeoutMs: CLOSE_TIMEOUT_MS, signal });
  if (ok) return;
  const message = "The interpreter was told to end, and was not seen to. Close the context again.";
  throw new SandboxError("OUTCOME_UNKNOWN", message, { effect: "unknown", retryable: true, jobId });
}
