# The guest's three long-lived processes. The dispatcher hands out jobs, the watchdog keeps their deadlines, and the
# cleaner tidies up after them. Any call that needs them starts them again if one has died.

# Their pids, as this shell last found them.
sp_dispatcher='' sp_watchdog='' sp_cleaner=''

# sp_find_holder ROLE: the first process in a role's log that still lives holds the role. Sets sp_holder to its pid,
# and sp_term to its place in the log.
sp_find_holder() {
  local process _
  sp_term=0
  [ -r "$sp_state/$1.holders" ] || return
  while read -r process _; do
    [ -n "$process" ] || continue
    sp_term=$((sp_term + 1)) sp_holder=${process%:*}
    sp_lives "$process" && return
  done <"$sp_state/$1.holders"
  return 1
}

# sp_stand_for ROLE: succeeds in the one process that gets it. Sets sp_own_pid.
sp_stand_for() {
  sp_inspect self
  sp_own_pid=$sp_pid
  sp_append "$sp_state/$1.holders" "$sp_process"
  sp_find_holder "$1" && [ "$sp_holder" = "$sp_own_pid" ]
}

# Sets their pids. Each holds a pipe open, which is quicker to check than its role's log.
sp_helpers_live() {
  sp_holds_open "$sp_dispatcher" 7 "$sp_state/dispatcher.$sp_dispatcher" &&
    sp_holds_open "$sp_watchdog" 7 "$sp_state/watchdog" && sp_holds_open "$sp_cleaner" 7 "$sp_state/cleaner" && return
  sp_find_holder dispatcher && sp_dispatcher=$sp_holder && sp_find_holder watchdog && sp_watchdog=$sp_holder &&
    sp_find_holder cleaner && sp_cleaner=$sp_holder
}

sp_ensure_helpers() {
  local tries=0 _
  sp_helpers_live && return
  if [ -n "$sp_launched" ]; then
    while [ $((tries += 1)) -le 40 ]; do
      sleep 0.05
      sp_helpers_live && return
    done
    return 1
  fi
  # The second setsid forks. `&` would too, but would leave SIGINT ignored in every command. The capture ends when
  # all the helpers have closed their output, which they do once they are in place.
  _=$(sp_exec_helpers "$sp_setsid" "$sp_setsid" </dev/null 3>&- 4>&- 5>&- 6>&- 7>&- 8>&- 9>&-)
  sp_helpers_live
}

# sp_exec_helpers [WRAPPER...]
sp_exec_helpers() {
  cd / || return
  sp_withhold_credentials
  unset SANDPORT_ACTIVITY_FILE
  # A shell cannot undo a signal that was ignored when it started, but a recent env can.
  if "$sp_env" --default-signal true; then set -- "$@" "$sp_env" --default-signal; fi
  sp_run=${sp_tag_prefix}0000000000
  sp_tag_self
  sp_exec_guest sp_run_helpers "$@" "$sp_sh"
}

# Those whose role is taken end at once.
sp_run_helpers() {
  sp_become dispatcher
  sp_run_watchdog &
  sp_run_cleaner &
  sp_run_dispatcher
  exec >/dev/null
  wait
}

# sp_tell_dispatcher WORD...
sp_tell_dispatcher() {
  sp_send_to "$sp_state/dispatcher.$sp_dispatcher" "$@"
}

# Output is likely soon, so those who wait should be woken more often. Only a watchdog that can wait reads its pipe.
sp_hurry_watchdog() {
  local ability='' _
  read -r _ ability <"$sp_state/watchdog.pid"
  [ "$ability" != waits ] || sp_send_to "$sp_state/watchdog"
}

# sp_tell_cleaner WORD...
sp_tell_cleaner() {
  sp_send_to "$sp_state/cleaner" "$@"
}
