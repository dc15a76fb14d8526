# What /proc says, read without a fork.

# Sets sp_now, in hundredths of a second.
sp_clock() {
  local uptime _
  read -r uptime _ </proc/uptime
  sp_now=$((${uptime%.*} * 100 + 1${uptime#*.} - 100))
}

# sp_inspect PID: fails for a process that has ended. sp_process is "pid:start time", which a reused pid does not share.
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

# sp_lives PROCESS
sp_lives() {
  sp_inspect "${1%:*}" && [ "$sp_process" = "$1" ]
}

# sp_find_program NAME SEARCH_PATH: sets sp_program.
sp_find_program() {
  local folder rest="$2:"
  case $1 in */*)
    sp_program=$1
    [ -f "$1" ] && [ -x "$1" ]
    return
    ;;
  esac
  while [ -n "$rest" ]; do
    folder=${rest%%:*} rest=${rest#*:}
    sp_program=${folder:-.}/$1
    [ -f "$sp_program" ] && [ -x "$sp_program" ] && return
  done
  sp_program=$1
  return 1
}
