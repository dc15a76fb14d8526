import { gzipSync } from "node:zlib";
import { SandboxError } from "../../api/sandbox-error.ts";
import guestSource from "../../generated/guest.ts";
import installSource from "../../generated/install.ts";
import setsidSource from "../../generated/setsid.ts";
import tarSource from "../../generated/tar.ts";
import { refusal } from "../files/refusal.ts";
import type { Loader } from "../wire/link.ts";
import { words } from "../wire/quote.ts";
import type { Addressee } from "../wire/script.ts";

let packed: string[] | undefined;

/** Sends the guest along with a call. Compressed, it fits the shortest script that a channel may allow. */
export function installer(to: Addressee, options: { mayUseVarTmp: boolean; supersedes: string }): Loader {
  packed ??= [guestSource, setsidSource, tarSource].map((source) => gzipSync(source).toString("base64"));
  const parent = options.mayUseVarTmp ? "/var/tmp" : "/tmp";
  const install = words("sp_install", to.folder, parent, to.sandboxId, options.supersedes, ...packed);
  return { wrap: (call) => `${installSource}if ${install}\nthen . "$sp_home/guest.sh"; ${call}\nfi`, explain };
}

function explain(reply: Buffer): SandboxError | undefined {
  const [, problem, detail = ""] =
    /sandport-(lacks|unwritable):(.{0,500})/.exec(reply.toString("utf8", 0, 65536)) ?? [];
  if (problem === undefined) return undefined;
  if (problem === "unwritable") {
    return refusal("install the guest, which needs a writable /var/tmp or /tmp", detail, { effect: "none" });
  }
  const needs =
    "It needs sh, /proc, and either busybox or coreutils with grep. python3 can stand in for setsid, tar and gzip.";
  return new SandboxError("UNSUPPORTED", `The image lacks: ${detail.trim()}. ${needs}`, { effect: "none" });
}
