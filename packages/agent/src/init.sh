#!/bin/sh
# Runs its arguments under a PID 1 that reaps orphans, which a waiting shell does and Node does not.
trap 'kill "$!"; wait "$!"; exit "$?"' TERM INT
SANDPORT_AGENT_INIT=$$ "$@" &
wait "$!"
