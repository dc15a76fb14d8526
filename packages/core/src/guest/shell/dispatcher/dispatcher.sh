# The dispatcher hands each job to an idle worker, and starts another worker when it has none. Its queue takes:
#
#   job SPEC      from a call
#   idle WORKER   from a worker that is new, or done with its run
#   top-up        from the watchdog, when there is time to start a worker
#   trim          from the watchdog, once jobs have stopped coming
#
# Its functions share three lists: `waiting`, of specs; `resting`, of idle workers; and `ready`, of idle workers that
# have started their next run's processes. A run's id is `series` and `count`.

sp_run_dispatcher() {
  local queue="$sp_state/dispatcher.$$" waiting='' resting='' ready='' series count=0 request subject
  [ -p "$queue" ] || sp_with_room mkfifo "$queue" || return
  exec 7<>"$queue"
  sp_stand_for dispatcher || { rm -f "$queue" && return; }
  exec >/dev/null
  # A run's id is also the tag of its processes: 15 digits, unlike those of any other dispatcher or sandbox.
  sp_dispatcher=$$ series=$sp_tag_prefix$((100 + sp_term % 900))
  sp_export_defaults
  # These answer to an earlier dispatcher.
  for subject in "$sp_state"/workers/*[0-9]; do sp_dismiss "${subject##*/}"; done
  sp_top_up_workers
  while sp_generation_lives && [ "$count" -lt 8000000 ] && read -r request subject <&7; do
    case $request in
    job)
      waiting="$waiting$subject "
      sp_hand_over || sp_start_worker
      ;;
    idle)
      resting="$resting$subject "
      if [ -n "$waiting" ]; then sp_hand_over; else sp_keep_one_ready; fi
      ;;
    top-up) sp_top_up_workers ;;
    trim) sp_trim_workers ;;
    esac
  done
}

# Gives a worker the oldest job. Fails if none is idle.
sp_hand_over() {
  local worker
  while sp_keep_one_ready; do
    worker=${ready%% *} ready=${ready#* }
    sp_tell_worker "$worker" "${waiting%% *}" || continue
    waiting=${waiting#* }
    sp_keep_one_ready
    return 0
  done
  return 1
}

sp_keep_one_ready() {
  [ -n "$ready" ] || sp_ready_worker
}

# Getting ready takes forks, which would slow the reply to the worker's last job. So it rests until it is told.
sp_ready_worker() {
  local worker="${resting%% *}"
  [ -n "$worker" ] || return
  resting=${resting#* } ready="$ready$worker " count=$((count + 1))
  sp_tell_worker "$worker" run "$series$((1000000 + count))"
  return 0
}

# The worker kills the subshell around it, and so carries on in the background. `&` would leave SIGINT ignored.
sp_start_worker() {
  (
    sp_inspect self
    (sp_work "$sp_pid")
    exit
  )
}

# Two ready workers are enough for one caller, since one gets ready again while the other runs.
sp_top_up_workers() {
  [ "${ready#* * }" != "$ready" ] || sp_ready_worker || sp_start_worker
}

sp_trim_workers() {
  local worker
  sp_top_up_workers
  for worker in $resting; do sp_dismiss "$worker"; done
  resting=''
}
