#!/bin/sh
# A pod's first process. As pid 1 it inherits every orphan, which `wait` reaps. The cluster keeps the deadline, so this
# ends only when the kubelet says so, or once the sandbox has been idle for $1 seconds.

# Linux shields pid 1 only from signals that it has no handler for, and gVisor from none. So it ignores what it can, and
# takes a name that `pkill sh` does not find.
trap '' HUP INT QUIT ILL TRAP ABRT BUS FPE USR1 SEGV USR2 PIPE ALRM TSTP TTIN TTOU XCPU XFSZ VTALRM PROF SYS
printf init >/proc/self/comm

# The preStop hook makes this file, which tells the kubelet's TERM from that of a `killall` inside.
trap '[ ! -e /dev/shm/.sandport-ending ] || exit 0' TERM

idle=$1 workdir=$PWD

rest() {
  seconds=86400
  # No exec can start while the image's WORKDIR is missing, so nothing else could bring it back.
  if [ "$workdir" != / ]; then
    [ -d "$workdir" ] || mkdir -p "$workdir"
    seconds=5
  fi
  if [ -n "$idle" ]; then
    # The guest makes the file, so the sandbox is not idle before that.
    quiet=0
    touched=$(stat -c %Y "$SANDPORT_ACTIVITY_FILE") && now=$(date +%s) && quiet=$((now > touched ? now - touched : 0))
    [ "$quiet" -le "$idle" ] || exit 0
    seconds=$((idle + 1 - quiet < seconds ? idle + 1 - quiet : seconds))
  fi
  sleep "$seconds" &
  wait $! || kill -KILL $!
}

# Without `command eval`, a fork that fails would end the shell, and the sandbox with it.
while :; do command eval rest; done 2>/dev/null
