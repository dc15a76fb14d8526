# How a call waits without forking: it blocks on a named pipe of its own, its bell, which the ticker rings at every
# tick. A bell is rung only while it is held open, so a call opens it first and then looks.

# sp_ring PID. Linux forgets what is written to a pipe that nobody holds, but gVisor keeps it, until the pipe is full.
sp_ring() {
  # shellcheck disable=SC3013 # dash, busybox and bash all have -ef.
  [ ! "/proc/$1/fd/9" -ef "$sp_state/bells/$1" ] || echo 1<>"$sp_state/bells/$1"
}

# sp_with_bell FUNCTION ARGUMENT...: runs it with this shell's bell on descriptor 9.
sp_with_bell() {
  sp_ensure_helpers || return
  [ -n "$sp_caller" ] || { sp_inspect self && sp_caller=$sp_pid; }
  if sp_have_bell; then
    "$@" 9<>"$sp_state/bells/$sp_caller"
  else
    sp_frame dormant
  fi
}

sp_have_bell() {
  [ -p "$sp_state/bells/$sp_caller" ] || sp_make_bell || { sp_spend_reserve && sp_make_bell; }
}

sp_make_bell() {
  local bell
  set --
  for bell in "$sp_state"/bells/*; do
    [ -e "$bell" ] || continue
    if [ -p "$bell" ] && [ -e "/proc/${bell##*/}" ]; then continue; fi
    set -- "$@" "$bell" "$sp_state/spool/looked.${bell##*/}"
  done
  if [ $# -ge 16 ] || [ -e "$sp_state/bells/$sp_caller" ]; then rm -f "$@"; fi
  mkfifo "$sp_state/bells/$sp_caller"
}

# sp_wait_until HUNDREDTHS CONDITION ARGUMENT...
sp_wait_until() {
  local deadline _
  sp_clock
  deadline=$((sp_now + $1)) sp_round=0
  shift
  until "$@"; do
    sp_clock
    [ "$sp_now" -lt "$deadline" ] || return
    read -r _ <&9 || return
    sp_round=$((sp_round + 1))
  done
}

# sp_begin_round STAMP: a file's time tells, with no fork, that it has not changed since the stamp. Times can mislead,
# so now and then a round looks at everything.
sp_begin_round() {
  sp_stamp=$1 sp_thorough=''
  [ $((sp_round % 20)) = 0 ] || return 0
  sp_thorough=1
  true >"$1"
}

sp_may_have_changed() {
  # shellcheck disable=SC3013 # dash, busybox and bash all have -nt.
  [ -n "$sp_thorough" ] || [ ! "$sp_stamp" -nt "$1" ]
}
