import { gunzipSync, gzipSync } from "node:zlib";
import type { Interceptor } from "./wire.ts";

/** How the guest's reply travels on a channel that carries only text: gzip in base64, between two nonces. */
const ARMOUR = /(?<=(\w{20})<)[A-Za-z0-9+/=\r\n]+(?=>\1)/;

/** Changes what the guest says, as code in the sandbox could. `change` gets and gives the reply's bytes as Latin-1. */
export function forging(change: (reply: string) => string): Interceptor {
  const changed = (bytes: Buffer): Buffer => Buffer.from(change(bytes.toString("latin1")), "latin1");
  const rearmoured = (base64: string): string =>
    gzipSync(changed(gunzipSync(Buffer.from(base64, "base64")))).toString("base64");
  return async (call) => {
    const reply = await call.send();
    if (!(reply instanceof Uint8Array)) return reply;
    const text = Buffer.from(reply).toString("latin1");
    return ARMOUR.test(text) ? Buffer.from(text.replace(ARMOUR, rearmoured), "latin1") : changed(Buffer.from(reply));
  };
}
