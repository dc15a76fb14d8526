# A worker supervises one run after another, with two pumps that last as long as it does. It starts all of a run's
# processes before the job comes, so that a job waits for no fork. Under workers/ it has five named pipes: its inbox,
# and for each stream the stream itself and the pipe on which that pump is told of the next run. Its inbox takes:
#
#   run RUN, and later SPEC   from the keeper; the run's leader reads the second
#   drained                   from a pump, at the end of its stream
#   dismissed                 from anyone

# sp_work TETHER
sp_work() {
  exec 7>&- 8<&-
  kill -KILL "$1"
  sp_inspect self
  sp_worker=$sp_process sp_inbox=$sp_state/workers/$sp_process
  set -- "$sp_inbox" "$sp_inbox.out" "$sp_inbox.err" "$sp_inbox.out.runs" "$sp_inbox.err.runs"
  mkfifo "$@" || { sp_spend_reserve && mkfifo "$@"; } || return
  exec 5<>"$sp_inbox.out.runs" 6<>"$sp_inbox.err.runs" 7<>"$sp_inbox"
  sp_serve_stream out &
  sp_serve_stream err &
  while sp_tell_keeper idle "$sp_worker" && sp_expect run && sp_supervise "$sp_detail"; do :; done
  sp_trash worker "$sp_worker"
}

# sp_expect WORD
sp_expect() {
  read -r sp_message sp_detail <&7 && [ "$sp_message" = "$1" ]
}

# sp_supervise RUN: fails if no job came. The command has its two pipes on descriptors 3 and 4, so that this shell's
# words about how it ended stay out of its output.
sp_supervise() {
  sp_use_run "$1"
  echo "$1" >&5
  echo "$1" >&6
  exec 3>"$sp_inbox.out" 4>"$sp_inbox.err"
  # shellcheck disable=SC2016 # The new shell expands these.
  "$sp_setsid" "$sp_sh" -c 'sp_home=$1 sp_base_only=1; . "$1/guest.sh"; sp_lead "$@"' \
    sandport "$sp_home" "$sp_sandbox" "$sp_generation" "$sp_worker" "$1"
  sp_code=$?
  exec 3>&- 4>&-
  sp_clock
  sp_record exit "$sp_code" "$sp_now"
  sp_read_run
  if [ -z "$sp_leader" ]; then
    sp_trash run "$sp_run"
    return 1
  fi
  # While a leftover holds a stream open, the worker stays out of service, so that no run gets another's output.
  sp_expect drained && sp_expect drained || return
  # This wakes the call that started the job. Other calls hear of the ending at the next tick.
  sp_ring "$sp_bell"
  return 0
}

# sp_serve_stream STREAM: ends with the worker, which is the only writer of its runs.
sp_serve_stream() {
  trap '' TERM HUP
  exec <"$sp_inbox.$1.runs" 5>&- 6>&- 7>&-
  sp_inspect self
  sp_pump_process=$sp_process
  while read -r sp_run; do
    sp_use_run "$sp_run"
    sp_pump "$1" <"$sp_inbox.$1"
    sp_tell_worker "$sp_worker" drained
  done
}

# sp_worker_lives WORKER
sp_worker_lives() {
  # shellcheck disable=SC3013 # dash, busybox and bash all have -ef.
  [ "/proc/${1%:*}/fd/7" -ef "$sp_state/workers/$1" ]
}

# sp_tell_worker WORKER WORD...
sp_tell_worker() {
  local worker="$1"
  shift
  sp_worker_lives "$worker" && echo "$*" 1<>"$sp_state/workers/$worker"
}

# sp_dismiss WORKER: it first sees its job to the end.
sp_dismiss() {
  sp_tell_worker "$1" dismissed
}
