import { PassThrough, type Readable } from "node:stream";

/** As in ssh. In raw mode Ctrl-C goes to the sandbox, so this is the way out of one that does not answer. */
const HANG_UP = "\r~.";

/** What is typed. Keys gather while the reader is busy, and Enter ~ . is noticed even then. */
export function typedKeys(keyboard: Readable, onHangUp: () => void): Readable {
  let recent = "\r";
  keyboard.on("data", (keys: Buffer) => {
    const typed = recent + keys.toString("latin1");
    recent = typed.slice(1 - HANG_UP.length);
    if (typed.includes(HANG_UP)) onHangUp();
  });
  return keyboard.pipe(new PassThrough());
}
