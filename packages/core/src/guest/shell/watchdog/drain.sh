# A command has ended but one of its streams has not, because a process that it left holds the pipe open. The result
# must not wait for that process, and must not miss anything that the command itself wrote.

# sp_close_if_drained STREAM PUMP
sp_close_if_drained() {
  local waited=$((sp_now - sp_ended_at))
  if [ -z "$2" ]; then
    # The pump has yet to start, or could not.
    [ "$waited" -gt 2000 ] || return
    sp_record_broken
  elif ! sp_lives "$2"; then
    # It may have closed the stream just before it ended.
    sp_read_run
    sp_get "sp_$1_size" && [ -z "$sp_value" ] || return
    sp_record_broken
  else
    # Nearly always the pump is about to find the end by itself, which is the better proof.
    [ "$waited" -gt 5 ] || return
    [ "$waited" -gt 500 ] || sp_has_leftovers || return
    sp_pump_waits "$1" "${2%:*}" || sp_copied_a_pipeful "$1" || return
  fi
  unset "sp_undrained_$1_$sp_run"
  sp_measure "$1"
  sp_record closed "$1" "$sp_size" held
}

sp_record_broken() {
  sp_record broken
  sp_dismiss "$sp_supervisor"
}

sp_has_leftovers() {
  [ -n "$sp_processes" ] || sp_list_processes "$own_session"
  sp_find_members ' '
  [ "$sp_members" != ' ' ]
}

# sp_pump_waits STREAM PUMP_PID: the pump's dd sleeps only on an empty pipe.
sp_pump_waits() {
  local folder
  for folder in /proc/[0-9]*; do
    sp_holds_open "${folder#/proc/}" 2 "$sp_state/workers/$sp_supervisor.$1.pump" || continue
    sp_inspect "${folder#/proc/}" && [ "$sp_parent $sp_run_state" = "$2 S" ] && return
  done
  return 1
}

# sp_copied_a_pipeful STREAM: for a leftover that writes so fast that the pipe is never seen empty, or on a disk so
# full that nothing is copied.
sp_copied_a_pipeful() {
  sp_measure "$1"
  sp_get "sp_undrained_$1_$sp_run" || { sp_put "sp_undrained_$1_$sp_run" "$sp_size" && return 1; }
  [ $((sp_size - sp_value)) -gt 1048576 ] || { [ "$waited" -gt 500 ] && ! sp_has_reserve "$sp_whole_reserve"; }
}
