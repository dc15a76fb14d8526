# shellcheck shell=sh
# Owns one sandbox from outside it, where nothing in the sandbox can signal it: makes its folder, ends it when its time
# is up or when asked, and removes it. It exists before the folder does, so a creator that dies leaves nothing.
#
#   keeper.sh FOLDER NAME_CLAIM NODE LAUNCHER...
#
# NAME_CLAIM and NODE (which runs the gateway) may be empty. After "held" it reads the lifetime in seconds from stdin.
folder=$1 claim=$2 node=$3
shift 3

clean_up() {
  cd / || exit
  # The door goes first, which marks the sandbox as ending. The record outlasts the bulk.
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

# The launcher's child is the sandbox's pid 1, whose death the kernel reports only when every other process is dead.
end_when_told() {
  exec <&5 >/dev/null 2>&1 3>&- 4>&-
  launcher=
  while [ -z "$launcher" ]; do read -r launcher || return; done
  timeout "$seconds" head -n 1
  while launcher_lives; do
    children=$launcher
    read -r children <"/proc/$launcher/task/$launcher/children"
    # shellcheck disable=SC2086
    kill -KILL $children
    timeout 1 head -n 1
  done
}

trap '' PIPE
mkdir -p "$folder/run" && cd "$folder" && mkfifo -m 600 lifeline run/door run/first.in run/first.out || exit
# The sandbox lives as long as the lifeline has a reader, and a line written to it ends the sandbox.
# shellcheck disable=SC2094
exec 3<>run/door 4<>lifeline 5<lifeline
echo held

if read -r seconds; then
  : >started
  end_when_told &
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
