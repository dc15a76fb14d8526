# A worker supervises one run after another, with two pumps that last as long as it does. It starts all of a run's
# processes before the job comes, so that a job waits for no fork. Under workers/ it has five named pipes: its inbox,
# and for each stream the stream itself and that pump's inbox. Its own inbox takes:
#
#   run RUN, and later SPEC   from the dispatcher; the run's leader reads the second
#   drained                   from a pump, at the end of its stream
#   dismissed                 from anyone

# sp_work PARENT_PID: its functions, and its pumps, share `worker` and `inbox`.
sp_work() {
  local worker inbox message detail
  exec 7>&-
  kill -KILL "$1"
  sp_trace_as worker
  sp_inspect self
  worker=$sp_process inbox=$sp_state/workers/$sp_process
  sp_with_room sp_make_pipes "$inbox" "$inbox.out" "$inbox.err" "$inbox.out.pump" "$inbox.err.pump" || return
  exec 5<>"$inbox.out.pump" 6<>"$inbox.err.pump" 7<>"$inbox"
  sp_run_pump out &
  sp_run_pump err &
  while sp_tell_dispatcher idle "$worker" && sp_expect run && sp_supervise "$detail"; do :; done
}

# sp_make_pipes PATH...: safe to repeat.
sp_make_pipes() {
  local pipe
  mkfifo "$@" && return
  for pipe; do [ -p "$pipe" ] || return; done
}

# sp_expect WORD: sets the worker's `message` and `detail`.
sp_expect() {
  read -r message detail <&7 && [ "$message" = "$1" ]
}

# sp_supervise RUN: fails if no job came. The command has its two pipes on descriptors 3 and 4, so that this shell's
# words about how it ended stay out of its output.
sp_supervise() {
  local code
  sp_use_run "$1"
  echo "$1" >&5
  echo "$1" >&6
  exec 3>"$inbox.out" 4>"$inbox.err"
  (sp_exec_leader "$1")
  code=$?
  exec 3>&- 4>&-
  sp_clock
  sp_record exit "$code" "$sp_now"
  sp_read_run
  [ -n "$sp_leader$sp_archived" ] || return
  # While a leftover holds a stream open, the worker stays out of service, so that no run gets another's output.
  sp_expect drained && sp_expect drained || return
  # This wakes the call that started the job. Other calls hear of the ending at the next tick.
  sp_wake "$sp_starter"
  # This spares the watchdog a look at the log. On a full disk, a record may be missing from it.
  [ -n "$sp_killing" ] || ! sp_has_reserve "$sp_whole_reserve" || true >"$sp_log.done"
  return 0
}

# sp_exec_leader RUN: setsid would spend half its time on loading a locale, so it gets none.
sp_exec_leader() {
  local restore=''
  sp_leader_only=1
  [ -n "${LC_ALL+set}" ] || { export LC_ALL=C && restore='unset LC_ALL;'; }
  sp_exec_guest "$restore sp_lead $worker $1" "$sp_setsid" "$sp_sh"
}

# sp_worker_lives WORKER
sp_worker_lives() {
  sp_holds_open "${1%:*}" 7 "$sp_state/workers/$1"
}

# sp_tell_worker WORKER WORD...
sp_tell_worker() {
  local to="$1"
  shift
  sp_worker_lives "$to" && sp_overwrite "$sp_state/workers/$to" "$@"
}

# sp_dismiss WORKER: it first sees its job to the end.
sp_dismiss() {
  sp_tell_worker "$1" dismissed
}
