// The shell text of one call.
import { CALL_VERSION, mayBeMissing } from "../protocol.ts";
import { type Word, words } from "./quote.ts";

/** Which guest a call is for. */
export interface Addressee {
  readonly sandboxId: string;
  /** "-" until the guest has been identified. */
  readonly generation: string;
  /** The name of the guest's folder. It has the provider's name, so that an emulated sandbox can live in a local one. */
  readonly folder: string;
}

export interface Invocation {
  readonly operation: string;
  readonly args: readonly Word[];
  /** Functions of the guest that the arguments rely on, such as a file job's or a spec field's. */
  readonly needs?: readonly string[] | undefined;
}

export function folderName(providerName: string): string {
  return `.sandport-${providerName.replace(/\W/g, "-")}`;
}

/** Calls a guest that is loaded. */
export function invoke(to: Addressee, nonce: string, { operation, args, needs = [] }: Invocation): string {
  const name = operation.replaceAll("-", "_");
  const call = `sp_call ${words(CALL_VERSION, nonce, to.sandboxId, to.generation, name, ...args)}`;
  const checks = [`sp_op_${name}`, ...needs].filter(mayBeMissing).map((needed) => `command -v ${needed}`);
  return checks.length === 0
    ? call
    : `if { ${checks.join(" && ")}; } >/dev/null; then ${call}\n${otherwise("unknown", nonce)}`;
}

/** Loads the guest first, unless this shell has served the generation before. */
export function withGuest({ sandboxId, generation, folder }: Addressee, nonce: string, script: string): string {
  const find = `for sp_home in /tmp/${folder} /var/tmp/${folder} ''; do [ ! -r "$sp_home/guest.sh" ] || break; done`;
  return `if [ "\${sp_entered-}" = ${sandboxId}/${generation} ] || { ${find}; [ -n "$sp_home" ] && . "$sp_home/guest.sh"; }
then ${script}
${otherwise("blank", nonce)}`;
}

function otherwise(frame: "blank" | "unknown", nonce: string): string {
  return `else printf '\\036%s %s\\n' ${nonce} ${frame} ${nonce} finished; fi`;
}
