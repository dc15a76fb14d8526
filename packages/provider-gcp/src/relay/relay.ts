import { SandboxError } from "@sandport/core";
import type { Pacer } from "@sandport/core/driver";
import * as z from "zod/mini";
import type { Api } from "../api/api.ts";
import { unreadable } from "../api/json.ts";
import { nameOf } from "../api/names.ts";
import { decodeBase64 } from "./base64.ts";
import { relayFailure } from "./relay-failure.ts";

export const SANDBOX_PORT = 8080;

/** Reports differ on when the relay cuts a call. The shortest says about 30 s. */
export const CALL_MS = 29_000;

/** Linux takes an argument of under 128 KiB. The rest is room for what a server wraps around it. */
export const SCRIPT_BYTES = 127 * 1024;

/** One POST to the server in a sandbox, through `:execute`. */
export interface Relay {
  readonly sandboxId: string;
  post(path: string, body: object, signal: AbortSignal): Promise<string>;
}

const reply = z.object({ outputs: z.optional(z.array(z.object({ data: z.optional(z.string()) }))) });

const chunk = (mimeType: string, text: string): object => ({ mimeType, data: Buffer.from(text).toString("base64") });

/** `pacer` is shared by all sandboxes, as the quota is. */
export function relayTo(api: Api, pacer: Pacer, sandboxId: string): Relay {
  const name = nameOf(sandboxId, "sandboxEnvironments");
  return {
    sandboxId,
    async post(path, body, signal) {
      if (!name)
        throw new SandboxError("SANDBOX_GONE", `There is no sandbox ${sandboxId}.`, { effect: "none", sandboxId });
      const inputs = [
        chunk("application/x.sandbox-request-uri", path),
        chunk("application/x.sandbox-request-port", String(SANDBOX_PORT)),
        chunk("application/json", JSON.stringify(body)),
      ];
      await pacer.turn(signal);
      const { outputs } = await api.call(
        {
          method: "POST",
          path: `${name}:execute`,
          body: { inputs },
          reply,
          explain: (refusal) => relayFailure(refusal, sandboxId),
        },
        signal,
      );
      const data = decodeBase64(outputs?.[0]?.data ?? "");
      if (!data) throw unreadable("The sandbox's reply", "it is not base64");
      return data.toString();
    },
  };
}
