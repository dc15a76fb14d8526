# One process holds every job's deadlines, with or without a client. It ticks only while a job is live, and for a
# second after, so that commands in a row need not wake it.

sp_lingering_rounds=20

sp_tick() {
  local _
  LC_ALL=C
  exec 8<"$sp_state/journal"
  sp_inspect self
  sp_caller=$sp_pid sp_guest_session=$sp_session sp_live=' ' sp_round=0 sp_resumed=0 sp_idle_from=0
  # While idle it waits on a bell of its own, which `alarm` names.
  sp_have_bell && echo "$sp_caller" 1<>"$sp_state/alarm" || return
  # shellcheck disable=SC3045 # A shell without -t says so.
  sp_cannot_wait=$(read -r -t 0.001 _ <&7 2>&1)
  while [ -s "$sp_state/identity" ]; do
    [ "$sp_round" -lt "$sp_idle_from" ] || sp_await_journal 9<>"$sp_state/bells/$sp_caller"
    sp_rest
    sp_read_journal
    if [ "$sp_live" = ' ' ]; then
      sp_round=$((sp_round + 1))
      continue
    fi
    sp_idle_from=$((sp_round + sp_lingering_rounds))
    sp_review_all
    for sp_each in "$sp_state"/bells/*; do sp_ring "${sp_each##*/}"; done
    if [ "$sp_live" = ' ' ] || [ $((sp_round % 20)) = 0 ]; then sp_helpers_live && sp_tell_keeper tend; fi
  done
}

sp_await_journal() {
  local _
  sp_read_journal
  [ "$sp_live" != ' ' ] || read -r _ <&9
  sp_clock
}

sp_read_journal() {
  local run _
  while read -r _ run _ <&8; do
    sp_holds "$sp_live" " $run " || sp_live="$sp_live$run "
    unset "sp_due_$run"
  done
}

sp_rest() {
  local before="$sp_now" _
  # shellcheck disable=SC3045 # Only where it works.
  if [ -n "$sp_cannot_wait" ]; then sleep 0.05; else read -r -t 0.05 _ <&7; fi
  sp_clock
  # A long gap means that the sandbox was paused, and no caller could have been heard.
  [ $((sp_now - before)) -lt 100 ] || sp_resumed=$sp_now
}

sp_review_all() {
  local run due live=' '
  sp_round=$((sp_round + 1)) sp_census=''
  sp_begin_round "$sp_state/spool/looked.ticker"
  for run in $sp_live; do
    sp_use_run "$run"
    eval "due=\${sp_due_$run:-0}"
    if [ "$sp_now" -ge "$due" ] || sp_may_have_changed "$sp_log"; then
      sp_due=0
      if ! sp_review; then
        unset "sp_due_$run"
        continue
      fi
      eval "sp_due_$run=$sp_due"
    fi
    live="$live$run "
  done
  sp_live=$live
}

# Fails once the current run needs nothing more. Sets sp_due to when it next needs a look.
sp_review() {
  [ -r "$sp_log" ] || return
  sp_read_run
  if [ -n "$sp_sweeping" ]; then
    sp_sweep
  elif [ -n "$sp_complete" ]; then
    return 1
  elif [ -n "$sp_status" ]; then
    [ -n "$sp_out_size" ] || sp_close_if_drained out "$sp_out_pump"
    [ -n "$sp_err_size" ] || sp_close_if_drained err "$sp_err_pump"
  else
    sp_check_deadlines
  fi
  return 0
}

# A `stop` that loses the race with `exit` counts for nothing, so none of these can spoil a true ending.
sp_check_deadlines() {
  local heard=0
  sp_worker_lives "$sp_supervisor" || sp_record stop lost "$sp_now"
  [ -n "$sp_began" ] || return
  sp_due=$((sp_now + 100))
  if [ "$sp_timeout" != 0 ]; then
    [ "$sp_now" -le $((sp_began + sp_timeout)) ] || sp_record stop timed-out "$sp_now"
    [ "$sp_due" -le $((sp_began + sp_timeout)) ] || sp_due=$((sp_began + sp_timeout + 1))
  fi
  [ "$sp_lease" != 0 ] || return
  [ ! -s "$sp_log.heard" ] || read -r heard <"$sp_log.heard"
  if [ "$sp_now" -gt "$heard" ] && [ "$sp_now" -gt $((sp_began + sp_lease)) ] &&
    [ "$sp_now" -gt $((sp_resumed + sp_lease)) ]; then
    sp_record stop abandoned "$sp_now"
  fi
}
