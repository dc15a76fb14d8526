// What a gateway keeps in its container. All of it is in memory, so that no snapshot holds it.
import type { AuthorityFiles } from "../../gateway/variables.ts";

export const AUTHORITY_FILES: AuthorityFiles = {
  all: "/dev/shm/.sandport-authorities.pem",
  extra: "/dev/shm/.sandport-extra-authorities.pem",
};

/** Holds the pid of the last relay that came up. */
export const RELAY_FILE = "/dev/shm/.sandport-relay";

/**
 * For a new shell. After `kill -9 -1` the relay takes a moment to come back, and a command that began meanwhile would
 * find no proxy. If it does not, the gateway is dead, and no later shell waits.
 */
export const AWAIT_RELAY = `(
  tries=200
  while read -r pid <${RELAY_FILE} && [ ! -d "/proc/$pid" ]; do
    [ $((tries -= 1)) -gt 0 ] && sleep 0.05 || rm -f ${RELAY_FILE} || break
  done
) </dev/null 2>/dev/null`;
