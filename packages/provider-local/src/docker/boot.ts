import { SandboxError } from "@sandport/core";
import { goneError, unsupported } from "@sandport/core/internal";
import { type Container, type Containers, recordOf, shortId } from "./containers.ts";
import { refused } from "./engine/errors.ts";
import { askScript, type Script } from "./engine/exec.ts";
import { startFailure } from "./start-failure.ts";
import { rootSetup, workdirCheck } from "./user-setup.ts";

/** gVisor's kernel gives this date for its build, or else its own name. */
const GVISOR_VERSION = /Sun Jan 10 15:06:54 PST 2016|gvisor/i;
const READ_KERNEL: Script = { text: 'read -r version </proc/version; echo "$version"' };

/** Starts a container, and readies it for the guest. Under runc, as root and with no mounts, that is one request. */
export async function bootContainer(
  containers: Containers,
  container: Container,
  warn: (message: string) => void,
  signal: AbortSignal,
): Promise<void> {
  const id = shortId(container.Id);
  const ask = (script: Script | false | undefined): Promise<string> | undefined =>
    script ? askScript(containers.engine, id, script, signal).catch(explainRefusedExec) : undefined;

  await start(containers, container, signal);
  const [kernel, workdir] = await Promise.all([
    ask(containers.runtime === "gvisor" && READ_KERNEL),
    ask(workdirCheck(container)),
    ask(rootSetup(container)),
  ]);
  if (kernel !== undefined && !GVISOR_VERSION.test(kernel)) {
    throw unsupported(
      `The Docker engine ran the container without gVisor: its kernel is "${kernel}". ` +
        "Make the engine's runsc runtime the real runsc, or use local:docker.",
    );
  }
  if (workdir === "unwritable") {
    const { User, WorkingDir } = container.Config;
    warn(
      `The WORKDIR of ${recordOf(container).image} is ${WorkingDir}, which its user "${User}" cannot write. ` +
        "Give the folder to that user in the image, or work elsewhere with `cwd` and absolute paths.",
    );
  }
}

async function start(containers: Containers, container: Container, signal: AbortSignal): Promise<void> {
  const { id, image } = recordOf(container);
  const { status, words } = await containers.engine.call(
    { operation: "start", method: "POST", path: `/containers/${id}/start`, accept: [304, 400, 404, 500] },
    signal,
  );
  if (status < 400) return;
  // Podman keeps a container that its runtime refused, and may not note why.
  if (/\bOCI\b/.test(words)) throw startFailure(image, words);
  if (status === 404) throw goneError(id);
  // Docker removes a container that it could not start. Trying again would hide why.
  const left = await containers.inspect(id, signal);
  const record = left && recordOf(left);
  if (!record || record.failure || record.state === "terminated") throw startFailure(image, words);
  throw refused({ operation: "start", status, words });
}

function explainRefusedExec(cause: unknown): never {
  if (!SandboxError.is(cause, "NOT_FOUND") && !SandboxError.is(cause, "CONFLICT")) throw cause;
  const message = "The container ended as soon as it started. Check that its image is for this engine's processor.";
  throw new SandboxError("SANDBOX_UNREACHABLE", message, { effect: "none", cause });
}
