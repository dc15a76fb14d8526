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
  sp_series=$sp_tag_prefix$((100 + sp_term)) sp_count=0 sp_tidy_at=0 sp_idle='' sp_waiting=''
  sp_tend
  while [ -s "$sp_state/identity" ] && [ "$sp_count" -lt 8000000 ] && read -r sp_request sp_subject <&7; do
    case $sp_request in
    job)
      sp_waiting="$sp_waiting$sp_subject "
      sp_hand_over || sp_hire
      ;;
    idle)
      sp_count=$((sp_count + 1)) sp_idle="$sp_idle$sp_subject "
      sp_tell_worker "$sp_subject" run "$sp_series$((1000000 + sp_count))"
      [ -z "$sp_waiting" ] || sp_hand_over
      ;;
    tend) sp_tend ;;
    esac
  done
}

# sp_tell_keeper WORD...
sp_tell_keeper() {
  echo "$*" 1<>"$sp_state/queue.$sp_keeper"
}

# The oldest job goes to the worker that has had longest to get ready. Fails if none is idle.
sp_hand_over() {
  while [ -n "$sp_idle" ]; do
    sp_worker=${sp_idle%% *} sp_idle=${sp_idle#* }
    sp_tell_worker "$sp_worker" "${sp_waiting%% *}" || continue
    sp_waiting=${sp_waiting#* }
    return 0
  done
  return 1
}

# The worker kills the subshell around it, and so carries on in the background. `&` would leave SIGINT ignored.
sp_hire() {
  (
    sp_inspect self
    (sp_work "$sp_pid")
    exit
  )
}

# Two idle workers are enough for one caller, since one gets ready while the other runs.
sp_tend() {
  [ -n "$sp_idle" ] || sp_hire
  while [ "${sp_idle#* * * }" != "$sp_idle" ]; do
    sp_dismiss "${sp_idle%% *}"
    sp_idle=${sp_idle#* }
  done
  [ "$sp_count" -ge "$sp_tidy_at" ] || return 0
  sp_tidy_at=$((sp_count + 32))
  sp_empty_trash
  sp_fill_reserve
}
