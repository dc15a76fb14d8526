import { SandboxError } from "@sandport/core";
import type { Channel, ChannelLimits } from "@sandport/core/driver";
import { amend, asSandboxError } from "@sandport/core/internal";
import { unusableReply } from "../client/errors.ts";
import { hidingCommand } from "../hidden-script.ts";
import { TerminalCall } from "./terminal.ts";
import type { Tools } from "./tools.ts";

const limits: ChannelLimits = {
  // A command of about 128 KB hangs without a word. 60,000 characters are known to work, and quoting can double this.
  scriptBytes: 56 * 1024,
  inputBytes: 4 * 1024 * 1024,
  replyBytes: 4 * 1024 * 1024,
  binaryReplies: false,
  callMs: 10 * 60 * 1000,
  // AWS allows about ten, and the guest's own task may count.
  concurrentCalls: 8,
};

/** Bounds the length of the command that removes them. */
const LITTER_PER_CALL = 16;

export function codeInterpreterChannel(tools: Tools): Channel {
  /** Transfer files that are done with. The next call removes them, which saves a request. */
  const litter: string[] = [];

  async function execute(call: TerminalCall, script: string, hasInput: boolean, signal: AbortSignal): Promise<Buffer> {
    const command = call.command(script, { hasInput, litter: litter.splice(0, LITTER_PER_CALL) });
    const shown = call.parse(await tools.executeCommand(hidingCommand(command), signal));
    if (!shown) {
      const message = "The sandbox's shell ended before it had answered in full.";
      throw new SandboxError("SANDBOX_UNREACHABLE", message, { effect: "unknown", retryable: true });
    }
    if ("reply" in shown) return Buffer.from(shown.reply);
    try {
      const reply = await tools.readFile(call.replyFile, signal);
      if (reply.length !== shown.replyFileBytes) throw unusableReply("A long reply did not arrive whole.");
      return reply;
    } catch (error) {
      // The script has run, whatever this last request proves about itself.
      throw amend(asSandboxError(error), { effect: "unknown" });
    } finally {
      litter.push(call.replyFile);
    }
  }

  return {
    limits,
    // Beside the transfer files and the interpreter's own, not among them.
    workdir: "workspace",
    async run({ script, input }, signal) {
      const call = new TerminalCall();
      if (!input?.length) return execute(call, script, false, signal);
      try {
        await tools.writeFile(call.inputFile, input, signal).catch((error: unknown) => {
          // The script was never sent.
          throw amend(asSandboxError(error), { effect: "none" });
        });
        return await execute(call, script, true, signal);
      } catch (error) {
        litter.push(call.inputFile);
        throw error;
      }
    },
    launch: (script, signal) => tools.startTask(hidingCommand(script), signal),
  };
}
