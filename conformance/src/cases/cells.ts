import { type CodeContext, type ContextOptions, openContext } from "@sandport/code";
import { expect } from "vitest";
import type { AnySandbox } from "../suite/backend.ts";
import { type Case, pin } from "../suite/case.ts";
import { failure } from "../suite/checks.ts";
import type { Trial } from "../suite/trial.ts";

/** The same cells in each language. */
interface Dialect {
  readonly language: NonNullable<ContextOptions["language"]>;
  readonly program: string;
  /** Sets `n` to 0, and defines `sh`, which runs a script in a child process. */
  readonly setUp: string;
  /** Adds 1 to `n`, and gives it. */
  readonly count: string;
  readonly spin: string;
  readonly exit: string;
}

const DIALECTS: readonly Dialect[] = [
  {
    language: "python",
    program: "python3",
    setUp: "import os\nn = 0\ndef sh(script): os.spawnlp(os.P_WAIT, 'sh', 'sh', '-c', script)",
    count: "n += 1\nn",
    spin: "while True: pass",
    exit: "os._exit(3)",
  },
  {
    language: "javascript",
    program: "node",
    setUp: "let n = 0; const sh = (script) => void require('child_process').execSync(script, { stdio: 'inherit' })",
    count: "++n",
    spin: "for (;;);",
    exit: "process.exit(3)",
  },
];

interface Scene {
  readonly t: Trial;
  readonly box: AnySandbox;
  readonly options: ContextOptions;
  readonly context: CodeContext;
  readonly dialect: Dialect;
}

/** A case in each language. In an image without it, that checks the refusal. */
function inEachLanguage(title: string, run: (scene: Scene) => Promise<void>): Case[] {
  return DIALECTS.map((dialect) =>
    pin("I4", `${dialect.language}: ${title}`, { except: ["B"] }, async (t) => {
      const box = await t.box();
      const options = { language: dialect.language, name: t.unique() };
      if (!(await box.run(`command -v ${dialect.program}`)).ok) {
        const { message } = await failure(openContext(box, options), "UNSUPPORTED", { effect: "none" });
        expect(message).toContain(dialect.program);
        t.notes.push(`The image has no ${dialect.program}, so only the refusal was checked.`);
        return;
      }
      const context = await openContext(box, options);
      expect(await context.run(dialect.setUp)).toMatchObject({ status: "ok" });
      await run({ t, box, options, context, dialect });
      await context.close();
    }),
  );
}

const gave = (value: number): object => ({ status: "ok", value: { "text/plain": `${value}` }, stateLost: false });

export const cellCases: readonly Case[] = [
  ...inEachLanguage("cells run once and in order, with their children's output", async (scene) => {
    const { t, box, options, context, dialect } = scene;
    const unawaited = [1, 2, 3].map(() => context.run(dialect.count));
    expect(await Promise.all(unawaited)).toMatchObject([1, 2, 3].map(gave));

    const faults = ["drop-request", "drop-reply", "cut-reply", "duplicate-request"] as const;
    for (const [index, fault] of faults.entries()) {
      t.wire.inject("start", fault);
      expect(await context.run(dialect.count), fault).toMatchObject(gave(4 + index));
    }
    expect(t.wire.hits).toBe(faults.length);

    const other = await openContext(t.provider().connect(box.ref), options);
    const keyed = { idempotencyKey: t.unique() };
    const racing = [context, other].map((handle) => handle.run(dialect.count, keyed));
    expect(await Promise.all(racing)).toMatchObject([gave(8), gave(8)]);
    await failure(other.run("n", keyed), "CONFLICT");

    const printed = await other.run(`sh('echo out; echo err >/dev/stderr')\nn`);
    expect(printed).toMatchObject({ ...gave(8), stdout: "out\n", stderr: "err\n" });
  }),

  ...inEachLanguage("a timeout keeps the variables, and their loss is told", async ({ context, dialect }) => {
    const brief = { timeoutMs: 200 };
    expect(await context.run(dialect.spin, brief)).toMatchObject({ status: "timed-out", stateLost: false });
    expect(await context.run(dialect.count)).toMatchObject(gave(1));
    expect(await context.run(dialect.exit)).toMatchObject({ status: "crashed", stateLost: true });
    expect(await context.run("n")).toMatchObject({ status: "error", stateLost: false });
  }),
];
