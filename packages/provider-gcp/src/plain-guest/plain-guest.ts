import { createHash } from "node:crypto";
import { SandboxError } from "@sandport/core";
import type { Guest, GuestIdentity } from "@sandport/core/internal";
import { plainFiles } from "./plain-files.ts";
import { PlainJobs } from "./plain-jobs.ts";
import { beyondProtocol, DEFAULT_ROOT, type Session } from "./session.ts";

/** Jobs and files through the agent's own operations, for an image with no shell. It keeps no state in the sandbox. */
export function plainGuest(session: Session): Guest {
  async function identify(signal: AbortSignal): Promise<GuestIdentity> {
    const { sandboxId } = session.agent;
    const { protocolVersion, bootId, root } = await session.agent.health(signal);
    if (protocolVersion !== 1 && typeof protocolVersion === "number") {
      const message = `The agent speaks version ${protocolVersion} of the plain protocol. Use one that speaks version 1.`;
      throw new SandboxError("GUEST_REFUSED", message, { effect: "none", sandboxId });
    }
    if (!bootId?.trim()) {
      const message = `The agent in sandbox ${sandboxId} reports no boot id.`;
      throw new SandboxError("SANDBOX_UNREACHABLE", message, { effect: "none", retryable: true, sandboxId });
    }
    const generation = createHash("sha256").update(bootId.trim()).digest("hex").slice(0, 16);
    return { generation, workdir: root ?? DEFAULT_ROOT, ready: true };
  }

  return {
    check({ env, workload, reuse, from, onCreate }) {
      if (env) throw beyondProtocol("env at create", "Pass env with each command");
      if (workload) throw beyondProtocol("workload", "Call sandbox.start after create");
      if (reuse) throw beyondProtocol("reuse", "Call getOrCreate with a name");
      if (from) throw beyondProtocol("from", "Pass the files in files");
      if (onCreate) throw beyondProtocol("onCreate", "Set the sandbox up after create");
    },
    init: (_, signal) => identify(signal),
    identify,
    markReady: async () => {},
    jobs: new PlainJobs(session),
    files: plainFiles(session),
  };
}
