export { openContext } from "./context.ts";
export type { CellOptions, CellResult, CodeContext, ContextOptions, Display } from "./types.ts";
