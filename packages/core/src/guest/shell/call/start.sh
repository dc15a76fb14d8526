# Starting a job, and finding out what became of a start whose reply was lost.

# sp_op_start JOB ATTEMPT FINGERPRINT PATIENCE RELEASED SPEC PLAN...
sp_op_start() {
  sp_with_wakeups sp_start "$@"
}

sp_start() {
  local job="$1" attempt="$2" fingerprint="$3" patience="$4" released="$5" spec="$2.$sp_own_pid" reason=unsupervised
  local text="sp_job=$1 sp_attempt=$2 sp_fingerprint=$3 sp_starter=$sp_own_pid sp_starter_waits=$7$sp_newline$6"
  shift 6
  if sp_has_verdict "$job" "$attempt"; then
    :
  elif sp_with_room sp_write_spec "$sp_state/spool/$spec" "$text"; then
    sp_tell_dispatcher job "$spec"
    [ -z "$released" ] || sp_tell_cleaner release "$released"
    sp_wait_until "$patience" sp_has_verdict "$job" "$attempt" || true >"$sp_state/spool/$spec"
  else
    reason=disk-full
    rm -f "$sp_state/spool/$spec"
    sp_tell_cleaner clean
  fi
  sp_settle "$job" "$attempt" "$fingerprint" "$reason" "$@"
}

# sp_write_spec FILE TEXT: the padding proves that the disk has room for the run's records and its first output.
sp_write_spec() {
  printf '%s\nreturn\n%32768s' "$2" '' >"$1"
}

# sp_has_verdict JOB ATTEMPT: sets what sp_read_verdict does.
sp_has_verdict() {
  sp_read_verdict "$1" "$2" || [ "$sp_verdict" != open ]
}

# sp_op_resolve JOB ATTEMPT FINGERPRINT PLAN...
sp_op_resolve() {
  local job="$1" attempt="$2" fingerprint="$3"
  shift 3
  sp_read_verdict "$job" "$attempt"
  sp_with_wakeups sp_settle "$job" "$attempt" "$fingerprint" fenced "$@"
}

# sp_settle JOB ATTEMPT FINGERPRINT REASON PLAN...: fences the attempt unless the verdict just read says that it is too
# late, and answers either way.
sp_settle() {
  if [ "$sp_verdict" = open ]; then
    sp_append_verdict "$1" fence "$2" "$4"
    sp_read_verdict "$1" "$2"
  fi
  if [ "$sp_verdict" = open ]; then
    sp_frame undecided
  elif [ "$sp_verdict" != go ]; then
    sp_frame refused "$sp_verdict"
  elif [ "$sp_winning_fingerprint" != "$3" ]; then
    sp_frame refused conflict
  else
    sp_queue_frame started
    sp_use_run "$sp_winner"
    shift 4
    sp_send_page "$@"
  fi
}
