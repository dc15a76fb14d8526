# shellcheck shell=sh
# Owns one sandbox from outside it, where nothing in the sandbox can signal it: makes its folder, ends it when its time
# is up or when asked, and removes it. It exists before the folder does, so a creator that dies leaves nothing.
#
#   supervisor.sh FOLDER NAME_CLAIM CGROUP NODE LAUNCHER...
#
# NAME_CLAIM, CGROUP and NODE (which runs the gateway) may be empty. After "held" it reads a line from stdin: the seconds
# until its first look at the clock, the deadline in milliseconds since 1970, and the idle timeout in seconds or 0.
folder=$1 claim=$2 cgroup=$3 node=$4
shift 4

remove_cgroup() {
  [ -d "$cgroup" ] || return 0
  while grep -q 'populated 1' "$cgroup/cgroup.events"; do
    echo 1 >"$cgroup/cgroup.kill"
    sleep 0.05
  done
  rmdir "$cgroup/sandbox" "$cgroup"
}

clean_up() {
  cd / || exit
  remove_cgroup
  # The request pipe goes first, which marks the sandbox as ending. The record outlasts the bulk.
  rm -rf "$folder/run/door" "$folder/files" || { chmod -R u+rwx "$folder/files"; rm -rf "$folder/files"; }
  if [ -n "$claim" ]; then
    rm -f "$claim"
    rmdir "${claim%/*}"
  fi
  rm -rf "$folder"
}

launcher_lives() {
  read -r _ _ _ parent _ <"/proc/$launcher/stat" && [ "$parent" = $$ ]
}

# Fails once the sandbox is overdue or idle, and otherwise sets `seconds` to when it next could be.
has_time_left() {
  now=$(date +%s) || return 0
  for file in deadlines/[0-9]*; do
    [ "${file#*/}" = '[0-9]*' ] || [ "${file#*/}" -le "$deadline" ] || deadline=${file#*/}
  done
  seconds=$(((deadline + 999) / 1000 - now))
  if [ "$idle" != 0 ] && touched=$(stat -c %Y activity); then
    quiet=$((touched > now ? 0 : now - touched))
    seconds=$((idle + 1 - quiet < seconds ? idle + 1 - quiet : seconds))
  fi
  [ "$seconds" -gt 0 ]
}

# The launcher's child is the sandbox's pid 1, whose death the kernel reports only when every other process is dead.
end_when_told() {
  exec <&5 >/dev/null 2>&1 3>&- 4>&-
  launcher=
  while [ -z "$launcher" ]; do read -r launcher || return; done
  # A wait that has run out gives 124, or 143 from busybox.
  while :; do
    timeout "$seconds" head -n 1
    case $? in 124 | 143) has_time_left || break ;; *) break ;; esac
  done
  while launcher_lives; do
    children=$launcher
    read -r children <"/proc/$launcher/task/$launcher/children"
    # shellcheck disable=SC2086
    kill -KILL $children
    timeout 1 head -n 1
  done
}

trap '' PIPE
# run/door is the request pipe, on which the sandbox is asked for shells.
mkdir -p "$folder/run" && cd "$folder" && mkfifo -m 600 lifeline run/door run/first.in run/first.out ${node:+run/relay} || exit
# The sandbox lives as long as the lifeline has a reader, and a line written to it ends the sandbox.
# shellcheck disable=SC2094
exec 3<>run/door 4<>lifeline 5<lifeline
echo held

if read -r seconds deadline idle; then
  : >started
  # This outlives a supervisor that is killed.
  { end_when_told; remove_cgroup; } &
  gateway=
  if [ -n "$node" ]; then
    "$node" gateway.cjs 3>&- 4>&- 5>&- &
    gateway=$!
  fi
  exec </dev/null >/dev/null
  # In the foreground, because `&` would leave SIGINT ignored in the whole sandbox.
  (
    trap - PIPE
    read -r self _ </proc/self/stat
    echo "$self" >&4
    exec "$@" 3>&- 4>&- 5>&-
  )
  exec 2>/dev/null
  echo >&4
  [ -z "$gateway" ] || kill -KILL "$gateway"
  wait
fi
clean_up 2>/dev/null
