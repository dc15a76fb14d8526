# How a process waits without forking: it blocks on a named pipe of its own under wakeups/, and the watchdog writes to
# all of those at every tick. A pipe is written only while it is held open, so a process opens it first and then looks.

# sp_wake PID. Linux forgets what is written to a pipe that nobody holds, but gVisor keeps it, until the pipe is full.
sp_wake() {
  ! sp_holds_open "$1" 9 "$sp_state/wakeups/$1" || echo 1<>"$sp_state/wakeups/$1"
}

# sp_with_wakeups FUNCTION ARGUMENT...: runs it with this shell's pipe on descriptor 9. Sets sp_own_pid.
sp_with_wakeups() {
  if sp_ensure_helpers && sp_have_wakeup_pipe; then
    "$@" 9<>"$sp_state/wakeups/$sp_own_pid"
  else
    sp_frame dormant
  fi
}

# Sets sp_own_pid.
sp_have_wakeup_pipe() {
  [ -n "$sp_own_pid" ] || { sp_inspect self && sp_own_pid=$sp_pid; }
  set -- "$sp_state/wakeups/$sp_own_pid"
  [ ! -f "$1" ] || rm -f "$1"
  [ -p "$1" ] || sp_with_room mkfifo "$1"
}

# sp_wait_until HUNDREDTHS CONDITION ARGUMENT...: counts its rounds in sp_round.
sp_wait_until() {
  local deadline _
  sp_clock
  deadline=$((sp_now + $1)) sp_round=0
  shift
  until "$@"; do
    sp_clock
    [ "$sp_now" -lt "$deadline" ] && sp_generation_lives && read -r _ <&9 || return
    sp_round=$((sp_round + 1))
  done
}

# A file's time tells, with no fork, that it has not changed since this process's stamp. Times can mislead, so every
# twentieth round looks at everything. Sets sp_thorough.
sp_begin_round() {
  sp_thorough=''
  [ $((sp_round % 20)) = 0 ] || return 0
  sp_thorough=1
  true >"$sp_state/stamps/$sp_own_pid"
}

# sp_may_have_changed FILE
sp_may_have_changed() {
  [ -n "$sp_thorough" ] || [ ! "$sp_state/stamps/$sp_own_pid" -nt "$1" ]
}
