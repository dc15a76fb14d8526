# Keeps one spare run ready, with its supervisor and both pumps already started, so that a job waits for no fork.

sp_keep() {
  sp_queue=$sp_state/queue.$$
  [ -p "$sp_queue" ] || mkfifo "$sp_queue" || return
  exec 7<>"$sp_queue" 8<"$sp_state/trash"
  sp_stand_for keeper || return
  exec >/dev/null
  sp_prepare_environment
  # A run's id is also the tag of its processes: 15 digits, unlike those of any other keeper or sandbox.
  sp_series=$sp_tag_prefix$((100 + sp_term)) sp_count=0
  while [ -s "$sp_state/identity" ] && [ "$sp_count" -lt 8000000 ]; do
    sp_count=$((sp_count + 1))
    sp_use_run "$sp_series$((1000000 + sp_count))"
    # A spare that gets a job kills this subshell, and so carries on in the background with no signal ignored.
    if (sp_spare 7>&- 8<&-); then sleep 0.1; fi
    [ $((sp_count % 32)) != 1 ] || sp_tidy
  done
}

sp_spare() {
  sp_inspect self
  sp_tether=$sp_pid
  # A subshell of its own, so that the pipeline is completed even if a job comes at once.
  ({ sp_supervise 4>&1 >/dev/null | sp_pump err 3>&-; } 3>&1 | sp_pump out)
  return 0
}

# The command runs in a subshell with its two pipes on descriptors 3 and 4, so that this shell's words about how it
# ended stay out of its output.
sp_supervise() {
  sp_inspect self
  sp_supervisor=$sp_process
  (sp_take_job)
  sp_code=$?
  exec 3>&- 4>&-
  sp_clock
  sp_record exit "$sp_code" "$sp_now"
  sp_ring_if_ended
}

sp_tidy() {
  local path
  set --
  while [ $# -lt 1000 ] && read -r path <&8; do set -- "$@" "$sp_state/$path"; done
  [ $# = 0 ] || rm -f "$@"
  sp_fill_reserve
}
