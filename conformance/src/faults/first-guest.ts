import type { ChannelRequest } from "@sandport/core/driver";
import frozen from "./guest-0.1.0.json" with { type: "json" };
import type { Interceptor } from "./wire.ts";

/** Today's `init`: an installer, and then the call itself. */
const INIT = /^.*\nif sp_install (\S+) .*?\nthen \. "\$sp_home\/guest\.sh"; /s;

/** Makes an `init` install the guest of 0.1.0, as that release did. Other calls pass unchanged. */
export const withFirstGuest: Interceptor = (call) => {
  if (call.operation !== "init") return call.send();
  const request = call.input as { script: ChannelRequest["script"] };
  // A case may deliver one request twice.
  if (request.script.startsWith(frozen.installer)) return call.send();
  const [, folder] = INIT.exec(request.script) ?? [];
  if (folder === undefined) throw new Error("The script of init has changed. Teach withFirstGuest its new form.");
  const home = `/tmp/${folder}`;
  const install = `${frozen.installer}if sp_install ${home} ${frozen.guest}\nthen sp_home=${home}; . ${home}/guest.sh; `;
  request.script = request.script.replace(INIT, () => install);
  return call.send();
};
