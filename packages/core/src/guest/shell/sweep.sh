# Ends a run's process tree, a step at each tick. It never forks, so it works when the process limit has been reached.

# Sets sp_census to "process,parent,session,tag" for each living process outside the guest's own session.
sp_take_census() {
  local folder
  sp_census=' '
  for folder in /proc/[0-9]*; do
    sp_inspect "${folder#/proc/}" || continue
    [ "$sp_session" != "$sp_guest_session" ] || continue
    sp_read_tag "$sp_pid"
    sp_census="$sp_census$sp_process,$sp_parent,$sp_session,$sp_tag "
  done
}

# sp_find_members KNOWN: sets sp_members to the current run's living processes.
sp_find_members() {
  local known="$1" entry process parent session tag others="$sp_census" rest grew=1
  sp_members=' ' sp_own_session=''
  if sp_lives "$sp_leader"; then
    sp_members=" $sp_leader " sp_own_session=${sp_leader%:*}
  elif [ -z "$sp_complete" ] && ! sp_inspect "${sp_leader%:*}"; then
    # Long after the end, the leader's pid may have come to name another session.
    sp_own_session=${sp_leader%:*}
  fi
  while [ -n "$grew" ]; do
    grew='' rest=''
    for entry in $others; do
      process=${entry%%,*} parent=${entry#*,} tag=${entry##*,}
      session=${parent#*,} parent=${parent%%,*}
      [ "$process" != "$sp_leader" ] || continue
      if [ "$tag" = "$sp_run" ] || [ "${session%,*}" = "$sp_own_session" ] ||
        sp_holds "$known" " $process " || sp_holds "$sp_members" " $parent:"; then
        sp_members="$sp_members$process " grew=1
      else
        rest="$rest $entry"
      fi
    done
    others=$rest
  done
}

sp_holds() {
  case $1 in *"$2"*) ;; *) return 1 ;; esac
}

# TERM once to each member, then KILL after a grace. Done when two looks in a row find nothing, since one can miss a
# process that is handing over to its child.
sp_sweep() {
  local began="$sp_now" signals=- empty=0 known=' ' kills=0 ended=0 survivors=0 process
  # Where the last step left off.
  eval "eval \"\$sp_sweep_$sp_run\""
  [ -n "$sp_census" ] || sp_take_census
  sp_find_members "$known"
  if [ "$sp_members" = ' ' ]; then
    empty=$((empty + 1))
  elif [ $((sp_now - began)) -lt 150 ] || [ "$signals" = - ]; then
    empty=0 signals=TERM
    for process in $sp_members; do sp_holds "$known" " $process " || kill -TERM "${process%:*}"; done
  else
    empty=0 signals=TERM,KILL kills=$((kills + 1))
    [ -z "$sp_own_session" ] || kill -KILL "-$sp_own_session"
    for process in $sp_members; do kill -KILL "${process%:*}"; done
  fi
  for process in $sp_members; do sp_holds "$known" " $process " || known="$known$process "; done
  if [ "$empty" -lt 2 ] && [ "$kills" -lt 100 ]; then
    eval "sp_sweep_$sp_run=\"began=$began signals=$signals empty=$empty kills=$kills known='$known'\""
    return
  fi
  unset "sp_sweep_$sp_run"
  for process in $known; do ended=$((ended + 1)); done
  for process in $sp_members; do survivors=$((survivors + 1)); done
  sp_record cleaned "$signals" "$((ended - survivors))" "$survivors"
}
