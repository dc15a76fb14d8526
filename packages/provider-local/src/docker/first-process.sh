#!/bin/sh
# A container's first process, for $1 seconds, or until it has been idle for $2. As pid 1 it inherits every orphan,
# which `wait` reaps. The deadline is kept outside too, so this one only has to hold when the client's host is lost.

# Linux shields pid 1 only from signals that it has no handler for, and gVisor from none: so it ignores what it can,
# and takes a name that `pkill sh` does not find.
trap '' HUP INT QUIT ILL TRAP ABRT BUS FPE USR1 SEGV USR2 PIPE ALRM TERM TSTP TTIN TTOU XCPU XFSZ VTALRM PROF SYS
printf init >/proc/self/comm

# An extension leaves a note and sends this, which ends the wait.
trap : WINCH

# Sets `now`, and `left` to the seconds until the sandbox next could be overdue or idle.
look() {
  read -r now _ </proc/uptime
  now=${now%.*}
  end=${end:-$((now + $1))}
  for note in /dev/shm/.sandport-ends-[1-9]*; do
    case ${note##*-} in *[!0-9]*) continue ;; esac
    [ "${note##*-}" -le "$end" ] || end=${note##*-}
    rm -f "$note"
  done
  left=$((end - now))
  [ -n "$2" ] || return
  # The guest makes the file, so the sandbox is not idle before that.
  quiet=0
  touched=$(stat -c %Y /dev/shm/.sandport-activity) && clock=$(date +%s) && quiet=$((clock > touched ? clock - touched : 0))
  left=$(($2 + 1 - quiet < left ? $2 + 1 - quiet : left))
}

end='' due='' lingered=''
while :; do
  look "$1" "$2"
  if [ "$left" -gt 0 ]; then
    lingered=''
  elif [ "$now" -gt $((${due:-now} + 2)) ]; then
    # It was paused, and whoever resumed it may be about to bring news.
    left=20
  elif [ -z "$lingered" ]; then
    left=2 lingered=1
  else
    exit 0
  fi
  due=$((now + left))
  sleep "$left" &
  wait $! || kill -KILL $!
done 2>/dev/null
