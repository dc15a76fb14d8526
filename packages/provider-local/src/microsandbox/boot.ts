// What is done as root just after a machine starts, and just before it is stopped for a snapshot.
import { SandboxError } from "@sandport/core";
import carryTmp from "../generated/microsandbox-carry-tmp.ts";
import type { Connection } from "./sdk.ts";

/** A microVM boots without these links, and root's `echo x >/dev/stderr` would make a plain file. */
const LINK_STREAMS = `fd=0
for name in stdin stdout stderr; do
  [ -L /dev/$name ] || ln -sf /proc/self/fd/$fd /dev/$name || exit
  fd=$((fd + 1))
done`;

/** The activity file lies there. */
const SHARED_MEMORY = "[ -d /dev/shm ] || mkdir -m 1777 /dev/shm";

/** Safe to repeat. */
export async function afterStart(connection: Connection): Promise<void> {
  await runAsRoot(connection, "finish its boot", `${LINK_STREAMS}\n${SHARED_MEMORY}\n${carryTmp}`, "restore");
}

export async function beforeStop(connection: Connection): Promise<void> {
  await runAsRoot(connection, "save /tmp for the snapshot", carryTmp, "save");
}

/** Gives the end of what it printed. */
export async function runAsRoot(
  connection: Connection,
  purpose: string,
  script: string,
  argument: string,
): Promise<string> {
  const exec = await connection.execStreamWith("/bin/sh", (options) =>
    options.args(["-c", script, "sh", argument]).user("0"),
  );
  let output = "";
  let complaint = "";
  for (let event = await exec.recv(); event; event = await exec.recv()) {
    if (event.kind === "stdout") output = (output + Buffer.from(event.data)).slice(-500);
    if (event.kind === "stderr") complaint = (complaint + Buffer.from(event.data)).slice(-500);
    if (event.kind === "exited" && event.code === 0) return output;
  }
  throw new SandboxError("GUEST_REFUSED", `The sandbox could not ${purpose}: ${complaint.trim()}`, { effect: "none" });
}
