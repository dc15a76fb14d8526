// Asked without the guest, since a call to that would count as activity and put off an idle sandbox's end.
import type { Channel } from "../driver/channel.ts";
import { randomId } from "../formats/random-id.ts";
import { quote } from "./wire/quote.ts";
import { garbled } from "./wire/reply.ts";
import { folderName } from "./wire/script.ts";

interface Machine {
  readonly providerName: string;
  readonly createdAt: Date;
  readonly timeoutMs: number;
}

/**
 * Whether a machine has no guest and shows no work. One whose records a command destroyed has no guest either, so any
 * file in its workdir that is newer than the machine counts as work, and so does a workdir that cannot be read.
 */
export async function isUntouched(channel: Channel, machine: Machine, signal: AbortSignal): Promise<boolean> {
  const nonce = randomId();
  const folder = folderName(machine.providerName);
  const workdir = quote(channel.workdir ?? ".");
  // Some filesystems keep only whole seconds.
  const bornAt = Math.floor(machine.createdAt.getTime() / 1000);
  const script = `(
  for home in /tmp/${folder} /var/tmp/${folder}; do [ ! -e "$home" ] || exit 1; done
  [ -e ${workdir} ] || exit 0
  cd ${workdir} && times=$(find . -xdev -mindepth 1 -exec stat -c %Y {} +) || exit 1
  for time in $times; do [ "$time" -lt ${bornAt} ] || exit 1; done
) </dev/null 2>/dev/null; printf '%s<%s>\\n' ${nonce} "$?"`;
  const reply = await channel.run({ operation: "inspect", script, timeoutMs: machine.timeoutMs }, signal);
  const [, status] = new RegExp(`${nonce}<(\\d+)>`).exec(Buffer.from(reply).toString("latin1")) ?? [];
  if (status === undefined) throw garbled("was cut short");
  return status === "0";
}
