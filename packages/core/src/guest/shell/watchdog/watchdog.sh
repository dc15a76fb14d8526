# The watchdog keeps every job's deadlines, with or without a client, and wakes those who wait. It ticks only while a
# job is live, and for a second after, so that commands in a row need not wake it.
#
# Its functions share `live`, the runs that it watches; `calm`, the ticks since one began or ended; `resumed`, when the
# sandbox last came out of a pause; `untidy`, whether the cleaner has work that it has not been told of; `own_session`;
# `ability`, whether its shell waits or has to fork a sleep; and `pauses`.

sp_ticks_a_second=20
# After input, those who wait are woken at these intervals, so that an echo does not wait for a tick.
sp_hurried_pauses='0.001 0.001 0.001 0.002 0.002 0.004 0.004 0.008 0.016 0.05'

sp_run_watchdog() {
  sp_stand_for watchdog || return
  exec >/dev/null 7<>"$sp_state/watchdog"
  trap '' TERM HUP
  while sp_generation_lives; do
    # dash cannot wait without a fork, and bash can.
    (sp_exec_guest sp_watch_runs "${sp_bash:-$sp_sh}")
    sleep 0.2
  done
  sp_wake_stranded
}

sp_watch_runs() {
  local live=' ' calm=1 resumed=0 untidy=1 idle_from="$sp_ticks_a_second" own_session ability=waits pauses=0.05 _
  LC_ALL=C
  sp_become watchdog
  sp_inspect self
  own_session=$sp_session sp_round=0
  # shellcheck disable=SC3045 # A shell without -t says so.
  [ -z "$(read -r -t 0.001 _ <&7 2>&1)" ] || ability=sleeps
  sp_have_wakeup_pipe && sp_with_room sp_overwrite "$sp_state/watchdog.pid" "$sp_own_pid" "$ability" || return
  sp_take_over_runs
  while sp_generation_lives; do
    [ "$sp_round" -lt "$idle_from" ] || sp_await_journal 9<>"$sp_state/wakeups/$sp_own_pid"
    sp_await_tick
    sp_read_journal
    sp_round=$((sp_round + 1))
    if sp_has_work; then
      idle_from=$((sp_round + sp_ticks_a_second + 1))
      sp_note_activity
      sp_review_all
      sp_wake_all
      if [ "$live" = ' ' ] || [ $((sp_round % sp_ticks_a_second)) = 0 ]; then sp_helpers_live && sp_tell_dispatcher top-up; fi
    fi
    if [ $((calm += 1)) = $((sp_ticks_a_second / 2)) ]; then sp_helpers_live && sp_tell_dispatcher trim; fi
    if [ -n "$untidy" ] && [ $((sp_round % sp_ticks_a_second)) = 0 ]; then sp_tell_cleaner clean && untidy=''; fi
  done
}

# Opens the journal on descriptor 8, at its end. What came before is in the runs that still have a log.
sp_take_over_runs() {
  local log
  exec 8<"$sp_state/journal"
  cat <&8
  for log in "$sp_state"/runs/*; do
    case ${log##*/} in *[!0-9]*) ;; *) live="$live${log##*/} " ;; esac
  done
  sp_clock
}

sp_await_journal() {
  local _
  sp_read_journal
  sp_has_work || read -r _ <&9
  sp_clock
}

sp_has_work() {
  [ "$live" != ' ' ] || [ "$calm" = 0 ]
}

sp_read_journal() {
  local word run _
  while read -r word run _ <&8; do
    [ -n "$run" ] || continue
    calm=0
    if [ "$word" = run ] && [ -e "$sp_state/runs/$run.done" ]; then
      untidy=1
      continue
    fi
    sp_contains "$live" " $run " || live="$live$run "
    unset "sp_due_$run"
  done
}

sp_await_tick() {
  local before="$sp_now"
  while sp_pause && [ "$ability" = waits ] && [ $((sp_now - before)) -lt 5 ]; do sp_wake_all; done
  # A long gap means that the sandbox was paused, and no caller could have been heard.
  [ $((sp_now - before)) -lt 100 ] || resumed=$sp_now
}

# Waits for the first of `pauses`, or until it is hurried. Sets sp_now.
sp_pause() {
  local _
  # shellcheck disable=SC3045 # Only where it works.
  if [ "$ability" = sleeps ]; then
    sleep 0.05
  elif read -r -t "${pauses%% *}" _ <&7; then
    pauses=$sp_hurried_pauses
  else
    pauses=${pauses#* }
  fi
  sp_clock
}

sp_review_all() {
  local run due still=' '
  sp_processes=''
  sp_begin_round
  for run in $live; do
    sp_use_run "$run"
    if ! sp_get "sp_due_$run" || [ "$sp_now" -ge "$sp_value" ] || sp_may_have_changed "$sp_log"; then
      due=0
      if ! sp_review; then
        unset "sp_due_$run"
        untidy=1 calm=0
        continue
      fi
      sp_put "sp_due_$run" "$due"
    fi
    still="$still$run "
  done
  live=$still
}

# Fails once the current run needs nothing more. Sets the caller's `due` to when it next needs a look.
sp_review() {
  sp_read_run
  if [ -n "$sp_killing" ]; then
    sp_kill_step
  elif [ -n "$sp_complete" ] || [ -z "$sp_leader" ]; then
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
  sp_worker_lives "$sp_supervisor" || sp_record stop lost "$sp_now"
  [ -n "$sp_began" ] || return
  due=$((sp_now + 100))
  if [ "$sp_timeout" != 0 ]; then
    [ "$sp_now" -le $((sp_began + sp_timeout)) ] || sp_record stop timed-out "$sp_now"
    [ "$due" -le $((sp_began + sp_timeout)) ] || due=$((sp_began + sp_timeout + 1))
  fi
  if [ "$sp_lease" != 0 ] && sp_caller_is_silent $(((sp_began > resumed ? sp_began : resumed) + sp_lease)); then
    sp_record stop abandoned "$sp_now"
  fi
}

# Where every call has a new shell, their pipes pile up even though no run ends.
sp_wake_all() {
  local pipe
  set -- "$sp_state"/wakeups/*
  [ $# -lt 32 ] || untidy=1
  for pipe; do sp_wake "${pipe##*/}"; done
}

# With the records gone, those who wait can be reached only through what they hold open.
sp_wake_stranded() {
  local pipe
  for pipe in /proc/[0-9]*/fd/9; do
    [ ! -p "$pipe" ] || case $(readlink "$pipe") in */"$sp_generation"/wakeups/*) echo 1<>"$pipe" ;; esac
  done
}
