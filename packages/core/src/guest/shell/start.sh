# Starting a job, and finding out what became of a start whose reply was lost.

# sp_op_start JOB ATTEMPT FINGERPRINT PATIENCE RELEASED SPEC PLAN...
sp_op_start() {
  sp_with_bell sp_start "$@"
}

sp_start() {
  local job="$1" attempt="$2" fingerprint="$3" patience="$4" released="$5" spec="$2.$sp_caller" text="$6"
  shift 6
  if ! sp_has_verdict "$job" "$attempt"; then
    text="sp_job=$job sp_attempt=$attempt sp_fingerprint=$fingerprint sp_caller=$sp_caller sp_caller_waits=$1
$text"
    if ! printf %s "$text" >"$sp_state/spool/$spec"; then
      sp_spend_reserve
      printf %s "$text" >"$sp_state/spool/$spec" || spec=''
    fi
    if [ -n "$spec" ]; then
      sp_tell_keeper job "$spec"
      [ -z "$released" ] || sp_trash jobs "$released"
      sp_wait_until "$patience" sp_has_verdict "$job" "$attempt"
    fi
  fi
  sp_settle "$job" "$attempt" "$fingerprint" "${spec:+unsupervised}" "$@"
}

sp_has_verdict() {
  sp_read_verdict "$1" "$2" || [ "$sp_verdict" != open ]
}

# sp_op_resolve JOB ATTEMPT FINGERPRINT PLAN...
sp_op_resolve() {
  local job="$1" attempt="$2" fingerprint="$3"
  shift 3
  sp_read_verdict "$job" "$attempt"
  sp_with_bell sp_settle "$job" "$attempt" "$fingerprint" fenced "$@"
}

# sp_settle JOB ATTEMPT FINGERPRINT REASON PLAN...: fences the attempt unless the verdict just read says that it is too
# late, and answers either way.
sp_settle() {
  if [ "$sp_verdict" = open ]; then
    sp_append_verdict "$1" fence "$2" "${4:-disk-full}"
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
