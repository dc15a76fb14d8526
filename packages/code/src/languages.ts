import javascriptInterpreter from "./generated/javascript-interpreter.ts";
import javascriptServer from "./generated/javascript-server.ts";
import pythonDisplay from "./generated/python-display.ts";
import pythonInterpreter from "./generated/python-interpreter.ts";
import pythonServer from "./generated/python-server.ts";
import { rewriteJavaScript } from "./rewrite.ts";

export type Language = "python" | "javascript";

/** `program flag bootstrap` starts a server. Its source is in `env`, to keep it out of process lists. */
interface Launch {
  readonly program: string;
  readonly flag: string;
  readonly bootstrap: string;
  readonly env: Record<string, string>;
  /** Changes a cell's code before it is sent. */
  readonly rewrite?: (code: string) => Promise<string>;
}

export const LANGUAGES: Record<Language, Launch> = {
  python: {
    program: "python3",
    flag: "-c",
    bootstrap: 'import os; exec(compile(os.environ.pop("SANDPORT_SERVER"), "<sandport>", "exec"), {})',
    env: { SANDPORT_SERVER: pythonServer, SANDPORT_INTERPRETER: pythonInterpreter, SANDPORT_DISPLAY: pythonDisplay },
  },
  javascript: {
    program: "node",
    flag: "-e",
    bootstrap: 'Function("require", process.env.SANDPORT_SERVER)(require)',
    env: { SANDPORT_SERVER: javascriptServer, SANDPORT_INTERPRETER: javascriptInterpreter },
    rewrite: rewriteJavaScript,
  },
};
