# What is done to a running job exactly once.

# sp_use_job JOB: makes its run the current one, and reads it.
sp_use_job() {
  sp_read_verdict "$1" || sp_abort NO_JOB
  sp_use_run "$sp_winner"
  sp_read_run
}

# sp_file_feed JOB write|close: for input that is too long for one call.
sp_file_feed() {
  local writer="$sp_run"
  sp_use_job "$1"
  if ! sp_takes_input; then
    [ "$2" = close ] || sp_abort STDIN_CLOSED
  elif [ "$2" = close ]; then
    true >"$sp_log.closed"
    sp_append "$sp_log.writes" "$writer" 1 close -
  else
    sp_payload >"$sp_log.in.$writer" && sp_append "$sp_log.writes" "$writer" 1 bytes "in.$writer"
  fi
}

# sp_file_signal JOB NAME: a job that has ended gets none, since its pid may be another's by now.
sp_file_signal() {
  sp_use_job "$1"
  [ -z "$sp_status" ] && sp_lives "$sp_leader" || return 0
  kill "-$2" "-${sp_leader%:*}" || ! sp_lives "$sp_leader"
}

# sp_file_resize JOB COLUMNS ROWS
sp_file_resize() {
  sp_use_job "$1"
  [ -z "$sp_status" ] || return 0
  [ -n "$sp_terminal_device" ] || sp_abort NO_TERMINAL
  stty cols "$2" rows "$3" <"$sp_terminal_device" || ! sp_lives "$sp_leader"
}
