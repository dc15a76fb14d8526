# Cancelling and listing jobs.

# sp_op_cancel JOB SEAL LEFTOVERS WAIT: safe to repeat. The ticker does the killing.
sp_op_cancel() {
  sp_find_job "$1" "$2" || return
  sp_with_bell sp_cancel "$3" "$4"
}

sp_cancel() {
  sp_clock
  sp_record stop cancelled "$sp_now"
  sp_read_run
  [ "$1" = keep ] || [ -n "$sp_sweeping" ] || sp_record sweep
  sp_notify review "$sp_run"
  if sp_wait_until "$2" sp_is_swept; then sp_send_ending; fi
}

sp_is_swept() {
  sp_read_run && [ -z "$sp_sweeping" ]
}

# sp_op_jobs FIRST_LINE LINES: one page of the journal.
sp_op_jobs() {
  sp_ensure_helpers || return
  tail -n "+$1" "$sp_state/journal" | head -n "$2" | sp_send_jobs
}

sp_send_jobs() {
  local _ run job kind started_at lines=0
  while read -r _ run job kind started_at; do
    lines=$((lines + 1))
    { [ "$kind" = command ] && sp_read_verdict "$job" && [ "$sp_winner" = "$run" ]; } || continue
    sp_frame job "$job" "$started_at"
    sp_use_run "$run"
    if sp_read_run; then sp_send_ending; fi
  done
  sp_frame lines "$lines"
}
