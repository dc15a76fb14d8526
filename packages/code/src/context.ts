import { type Sandbox, SandboxError } from "@sandport/core";
import { runCell } from "./cell.ts";
import { callOptions, cellCode, cellOptions, contextOptions, parse } from "./options.ts";
import { contextId } from "./scripts.ts";
import { endServer, ensureServer, type Server } from "./server.ts";
import { Turns } from "./turns.ts";
import type { CodeContext, ContextOptions } from "./types.ts";

/**
 * An interpreter that keeps its variables. The same name (default: the language) is the same one, from any process.
 *
 * @example
 * const python = await openContext(box);
 * const { value, displays } = await python.run("import math\nmath.tau");
 */
export async function openContext(sandbox: Sandbox, options: ContextOptions = {}): Promise<CodeContext> {
  const { language = "python", name = language, cwd, signal } = parse(contextOptions, options, "options");
  const server: Server = { sandbox, id: contextId(sandbox, name), language, cwd };
  await ensureServer(server, signal);
  return handleOn(server);
}

function handleOn(server: Server): CodeContext {
  const turns = new Turns();
  let stateLost = false;
  let closed = false;
  let restart: Promise<void> | undefined;

  const refuseIfClosed = (): void => {
    if (!closed) return;
    throw new SandboxError("CONFLICT", "This context was closed. Call openContext for a new one.", { effect: "none" });
  };

  return {
    async run(code, options = {}) {
      const source = parse(cellCode, code, "code");
      const given = parse(cellOptions, options, "options");
      return turns.take(given.signal, async () => {
        refuseIfClosed();
        if (stateLost) {
          restart = ensureServer(server, given.signal);
          await restart;
          stateLost = false;
          refuseIfClosed();
        }
        const result = await runCell(server, source, given);
        stateLost = result.stateLost;
        return result;
      });
    },
    async close(options = {}) {
      const { signal } = parse(callOptions, options, "options");
      closed = true;
      // It waits for no cell, but a server that is on its way up must not outlive it.
      await Promise.allSettled([restart]);
      await endServer(server, signal);
    },
  };
}
