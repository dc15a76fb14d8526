import { type CodeContext, openContext } from "@sandport/code";
import type { Sandbox } from "@sandport/core";
import * as z from "zod/mini";
import type { Limits } from "../model/limits.ts";
import { cellReply } from "./cell-reply.ts";
import { type AddTool, described, timeoutField, toMs } from "./tool.ts";

const language = z.enum(["python", "javascript"]);
type Language = z.infer<typeof language>;

export function addCodeTool(addTool: AddTool, limits: Limits): void {
  const contextsOf = new WeakMap<Sandbox, Map<Language, Promise<CodeContext>>>();

  /** Calls share the opening, so it takes no signal of theirs. */
  function contextFor(sandbox: Sandbox, language: Language): Promise<CodeContext> {
    const contexts = contextsOf.get(sandbox) ?? new Map<Language, Promise<CodeContext>>();
    const context = contexts.get(language) ?? openContext(sandbox, { language });
    contextsOf.set(sandbox, contexts.set(language, context));
    context.catch(() => contexts.delete(language));
    return context;
  }

  addTool({
    name: "run_code",
    description: `Run code in an interpreter that keeps its variables, like a notebook's cell. It gives the output, the last expression's value, and figures such as matplotlib's as images. It is interrupted after ${limits.timeoutMs / 1000} s by default.`,
    input: z.strictObject({
      code: described(z.string(), "Top-level await works."),
      language: z._default(language, "python"),
      timeout_seconds: timeoutField(),
    }),
    action: "command",
    async call(sandbox, { code, language, timeout_seconds }, signal) {
      const timeoutMs = timeout_seconds ? toMs(timeout_seconds) : limits.timeoutMs;
      const context = await contextFor(sandbox, language);
      return cellReply(await context.run(code, { timeoutMs, signal }), limits.maxOutputChars);
    },
  });
}
