#!/bin/sh
# init STOP_SIGNAL NODE_ARGUMENT...: PID 1. It reaps orphans, which a waiting shell does and Node does not, and starts
# the agent again if a command kills it. Node's name comes in a variable, so that `pgrep -f node` does not find this.
printf sandport-init 2>/dev/null >/proc/self/comm
trap '' TERM HUP
trap 'kill "$!"; exit 0' INT "$1"
shift
export SANDPORT_AGENT_INIT=$$
while :; do
  "$SANDPORT_AGENT_NODE" "$@" &
  wait "$!"
  status=$?
  # It was asked to end, or got HUP, INT, KILL or TERM. Any other failure would only come again.
  case $status in 0 | 129 | 130 | 137 | 143) export SANDPORT_AGENT_RESTARTED=1 ;; *) exit "$status" ;; esac
done
