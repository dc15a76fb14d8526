//#region packages/adapters/src/model/limits.d.ts
/** Frameworks leave these to the sandbox, and a model cannot be trusted to set them. */
interface CommandLimits {
  /** For a command that brings no timeout of its own. Default 2 minutes. */
  timeoutMs?: number | undefined;
  /** How much of a command's output the model gets. The end is kept. Default 30,000. */
  maxOutputChars?: number | undefined;
}
//#endregion
export { CommandLimits as t };