# A job on a terminal has two leaders. The first becomes a relay between the job's pipes and a new terminal. The second
# starts on that terminal, takes the first one's place in the run's log, and becomes the command. So the relay is no
# part of the job's tree, and ends when the command does, with its exit code.

# sp_open_terminal WORKER: for the first leader.
sp_open_terminal() {
  local shell="$SHELL"
  if [ ! -c /dev/ptmx ] || ! command -v stty >/dev/null; then sp_refuse no-terminal; fi
  # busybox has a script too, which drops the exit code.
  if script -V >/dev/null; then
    set -- "$1" script -qfec "$sp_unlisted" /dev/null
  elif command -v python3 >/dev/null; then
    printf %s "$sp_python_relay" >"$sp_log.py" || sp_refuse disk-full
    set -- "$1" python3 -IS "$sp_log.py" "$sp_unlisted"
  else
    sp_refuse no-terminal
  fi
  [ -z "$sp_stdin" ] || sp_open_stdin
  export SANDPORT_SHELL="$shell" SHELL="$sp_sh"
  sp_export_guest_script "sp_lead_on_terminal $1 $sp_run $sp_spec"
  shift
  exec "$@" >&3 3>&- 4>&-
}

# sp_lead_on_terminal WORKER RUN SPEC
sp_lead_on_terminal() {
  exec 3>&1 4>&1 >/dev/null 2>&1
  sp_become_leader "$2"
  export SHELL="$SANDPORT_SHELL"
  unset SANDPORT_SHELL
  [ "${TERM:-dumb}" != dumb ] || export TERM=xterm-256color
  sp_spec=$3
  sp_read_spec
  stty sane cols "${sp_terminal% *}" rows "${sp_terminal#* }" || sp_refuse no-terminal
  # Where the kernel has it, this makes backspace remove a whole character.
  stty iutf8
  sp_record terminal "$(readlink "/proc/$$/fd/0")"
  sp_take_job "$1"
  sp_stdin='' sp_terminal=''
  sp_start_command
}
