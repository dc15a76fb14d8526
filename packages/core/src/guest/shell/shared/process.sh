# Processes and time, read from /proc without a fork.

# Sets sp_now, in hundredths of a second, as are all times in the guest.
sp_clock() {
  local uptime _
  read -r uptime _ </proc/uptime
  sp_now=$((${uptime%.*} * 100 + 1${uptime#*.} - 100))
}

# sp_inspect PID: fails for a process that has ended. Sets sp_pid, sp_parent, sp_session, sp_run_state and sp_process,
# which is "pid:start time", so that a reused pid does not share it.
sp_inspect() {
  local file="/proc/$1/stat" fields line _
  { read -r sp_pid _ fields <"$file"; } 2>/dev/null || return
  case $fields in
  *\)*) set -- ;;
  *)
    # shellcheck disable=SC2086 # The fields after the name are plain words.
    set -- $fields
    ;;
  esac
  if [ $# -lt 20 ]; then
    # The name holds a space or a newline. Cutting it off is slow, so it is done only then.
    { while read -r line; do fields="$fields$line"; done <"$file"; } 2>/dev/null
    # shellcheck disable=SC2086
    set -- ${fields##*) }
    [ $# -ge 20 ] || return
  fi
  sp_run_state=$1 sp_parent=$2 sp_session=$4 sp_process=$sp_pid:${20}
  case $1 in Z | X) [ "${18}" -gt 1 ] ;; esac
}

# sp_lives PROCESS: sets what sp_inspect does.
sp_lives() {
  sp_inspect "${1%:*}" && [ "$sp_process" = "$1" ]
}

# sp_holds_open PID DESCRIPTOR FILE
sp_holds_open() {
  [ "/proc/$1/fd/$2" -ef "$3" ]
}

# Keeps `pkill sh` and `killall bash` from matching this shell and its forks.
sp_rename_self() {
  printf SANDPORT >/proc/self/comm
}

# A new shell takes its script from the environment, so that no process list shows it and `pkill -f` cannot match it.
# shellcheck disable=SC2016 # The new shell expands it.
sp_unlisted='eval "unset SANDPORT_SCRIPT; $SANDPORT_SCRIPT"'

# sp_export_guest_script SCRIPT: has that shell load the guest and run the script, with sp_sandbox and sp_generation.
sp_export_guest_script() {
  set -- "sp_leader_only=${sp_leader_only-}; . $sp_home/guest.sh; $1"
  export SANDPORT_SCRIPT="sp_home=$sp_home sp_sandbox=$sp_sandbox sp_generation=$sp_generation $1"
}

# sp_exec_guest SCRIPT [WRAPPER...] SHELL: becomes such a shell.
sp_exec_guest() {
  sp_export_guest_script "$1"
  shift
  exec "$@" -c "$sp_unlisted"
}

# sp_put NAME VALUE, and sp_get NAME, which sets sp_value or fails. They stand in for the maps that sh lacks.
sp_put() {
  eval "$1=\$2"
}

sp_get() {
  eval "sp_value=\${$1-} && [ -n \"\${$1+set}\" ]"
}
