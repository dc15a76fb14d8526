# The keeper hands each job to an idle worker, and starts another worker when it has none. Its queue takes:
#
#   job SPEC      from a call
#   idle WORKER   from a worker that is new, or done with its run
#   tend          from the ticker, when there is time for chores

sp_keep() {
  sp_queue=$sp_state/queue.$$
  [ -p "$sp_queue" ] || mkfifo "$sp_queue" || return
  exec 7<>"$sp_queue" 8<"$sp_state/trash"
  sp_stand_for keeper || return
  exec >/dev/null
  sp_prepare_environment
  # These answer to an earlier keeper.
  for sp_worker in "$sp_state"/workers/*[0-9]; do sp_dismiss "${sp_worker##*/}"; done
  # A run's id is also the tag of its processes: 15 digits, unlike those of any other keeper or sandbox.
  sp_series=$sp_tag_prefix$((100 + sp_term)) sp_count=0 sp_tidy_at=0 sp_waiting='' sp_resting='' sp_ready=''
  sp_tend
  while [ -s "$sp_state/identity" ] && [ "$sp_count" -lt 8000000 ] && read -r sp_request sp_subject <&7; do
    case $sp_request in
    job)
      sp_waiting="$sp_waiting$sp_subject "
      sp_hand_over || sp_hire
      ;;
    idle)
      sp_resting="$sp_resting$sp_subject "
      if [ -n "$sp_waiting" ]; then sp_hand_over; else sp_keep_one_ready; fi
      ;;
    tend) sp_tend ;;
    esac
  done
}

# sp_tell_keeper WORD...
sp_tell_keeper() {
  echo "$*" 1<>"$sp_state/queue.$sp_keeper"
}

# Gives a worker the oldest job. Fails if none is idle.
sp_hand_over() {
  while sp_keep_one_ready; do
    sp_worker=${sp_ready%% *} sp_ready=${sp_ready#* }
    sp_tell_worker "$sp_worker" "${sp_waiting%% *}" || continue
    sp_waiting=${sp_waiting#* }
    sp_keep_one_ready
    return 0
  done
  return 1
}

sp_keep_one_ready() {
  [ -n "$sp_ready" ] || sp_rouse
}

# Getting ready takes forks, which would slow the reply to the worker's last job. So it rests until it is told.
sp_rouse() {
  [ -n "$sp_resting" ] || return
  sp_worker=${sp_resting%% *} sp_resting=${sp_resting#* } sp_count=$((sp_count + 1))
  sp_ready="$sp_ready$sp_worker "
  sp_tell_worker "$sp_worker" run "$sp_series$((1000000 + sp_count))"
  return 0
}

# The worker kills the subshell around it, and so carries on in the background. `&` would leave SIGINT ignored.
sp_hire() {
  (
    sp_inspect self
    (sp_work "$sp_pid")
    exit
  )
}

# Two ready workers are enough for one caller, since one gets ready again while the other runs.
sp_tend() {
  [ "${sp_ready#* * }" != "$sp_ready" ] || sp_rouse || sp_hire
  for sp_worker in $sp_resting; do sp_dismiss "$sp_worker"; done
  sp_resting=''
  [ "$sp_count" -ge "$sp_tidy_at" ] || return 0
  sp_tidy_at=$((sp_count + 32))
  sp_empty_trash
  sp_fill_reserve
}
