# Cancelling, releasing and listing jobs.

# sp_op_cancel JOB SEAL LEFTOVERS WAIT: safe to repeat. The watchdog does the killing.
sp_op_cancel() {
  sp_find_job "$1" "$2" || return
  sp_with_wakeups sp_cancel "$3" "$4"
}

# sp_cancel LEFTOVERS WAIT
sp_cancel() {
  sp_clock
  sp_record stop cancelled "$sp_now"
  sp_request_kill "$1"
  if sp_wait_until "$2" sp_is_cancelled "$1"; then sp_send_ending; fi
}

# sp_request_kill LEFTOVERS
sp_request_kill() {
  sp_read_run
  [ "$1" = keep ] || [ -n "$sp_killing" ] || sp_record kill
  sp_notify_watchdog review "$sp_run"
}

# sp_is_cancelled LEFTOVERS
sp_is_cancelled() {
  sp_read_run && [ -z "$sp_killing" ] || return
  [ "$1" = keep ] || [ -n "$sp_killed" ] && return
  # The cleaner took the log, and the request with it.
  sp_request_kill "$1"
  return 1
}

# sp_op_release JOB...: for output that is large enough to be dropped at once.
sp_op_release() {
  local job
  for job; do
    shift
    sp_release "$job" && set -- "$@" "$sp_output".out.* "$sp_output".err.*
  done
  [ $# = 0 ] || rm -f "$@"
}

# sp_op_jobs FIRST_LINE LINES: one page of the journal.
sp_op_jobs() {
  if sp_ensure_helpers; then
    tail -n "+$1" "$sp_state/journal" | head -n "$2" | sp_send_jobs
  else
    sp_frame dormant
  fi
}

sp_send_jobs() {
  local _ run job kind started_at dot lines=0
  while read -r _ run job kind started_at dot; do
    lines=$((lines + 1))
    { [ "$kind $dot" = 'command .' ] && sp_read_verdict "$job" && [ "$sp_winner" = "$run" ]; } || continue
    sp_frame job "$job" "$started_at"
    sp_use_run "$run"
    if sp_read_run; then sp_send_ending; fi
  done
  sp_frame lines "$lines"
}
