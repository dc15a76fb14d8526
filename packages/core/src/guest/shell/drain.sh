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
    sp_read_run
    eval "[ -n \"\$sp_$1_size\" ]" && return
    sp_record_broken
  else
    # Nearly always the pump is about to find the end by itself, which is the better proof.
    [ "$waited" -gt 5 ] || return
    [ "$waited" -gt 500 ] || sp_has_leftovers || return
    sp_copier_sleeps "$1" "${2%:*}" || sp_copied_a_pipeful "$1" || return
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
  [ -n "$sp_census" ] || sp_take_census
  sp_find_members ' '
  [ "$sp_members" != ' ' ]
}

# sp_copier_sleeps STREAM PUMP_PID: the pump's dd sleeps only on an empty pipe.
sp_copier_sleeps() {
  local folder
  for folder in /proc/[0-9]*; do
    # shellcheck disable=SC3013 # dash, busybox and bash all have -ef.
    [ "$folder/fd/2" -ef "$sp_log.$1.copy" ] || continue
    sp_inspect "${folder#/proc/}" && [ "$sp_parent $sp_run_state" = "$2 S" ] && return
  done
  return 1
}

# For a leftover that writes so fast that the pipe is never seen empty.
sp_copied_a_pipeful() {
  local before
  sp_measure "$1"
  eval "before=\${sp_undrained_$1_$sp_run:=$sp_size}"
  [ $((sp_size - before)) -gt 1048576 ]
}
