import { CommanderError } from "commander";
import { describeError, EXIT, exitCodeFor } from "./failure.ts";
import { Invocation } from "./invocation.ts";
import { buildProgram } from "./program.ts";

/** Runs one command line, and gives the exit code. */
export async function main(args: readonly string[]): Promise<number> {
  const cli = new Invocation(args);
  try {
    await buildProgram(cli).parseAsync(args, { from: "user" });
  } catch (error) {
    // Commander has printed its own message, or the help that was asked for.
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : EXIT.failure;
    if (!cli.interruption.explains(error)) cli.terminal.error(describeError(error, cli.debug));
    cli.exitCode = exitCodeFor(error);
  } finally {
    await cli.close();
  }
  return cli.interruption.exitCode ?? cli.exitCode;
}
