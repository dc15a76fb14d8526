# Ends the current run's process tree, a step at each tick: TERM once to each member, then KILL after a grace. It is
# done when two looks in a row find nothing, since one can miss a process that is handing over to its child.

sp_kill_grace=150

sp_kill_step() {
  local began signals empty_looks kills known process ended=0 survivors=0
  # Where the last step left off.
  sp_get "sp_kill_$sp_run" || sp_value="$sp_now - 0 0"
  # shellcheck disable=SC2086 # A list of plain words.
  set -- $sp_value
  began=$1 signals=$2 empty_looks=$3 kills=$4
  shift 4
  known=" $* "
  [ -n "$sp_processes" ] || sp_list_processes "$own_session"
  sp_find_members "$known"
  if [ "$sp_members" = ' ' ]; then
    empty_looks=$((empty_looks + 1))
  elif [ $((sp_now - began)) -lt "$sp_kill_grace" ] || [ "$signals" = - ]; then
    empty_looks=0 signals=TERM
    for process in $sp_members; do sp_contains "$known" " $process " || kill -TERM "${process%:*}"; done
  else
    empty_looks=0 signals=TERM,KILL kills=$((kills + 1))
    [ -z "$sp_run_session" ] || kill -KILL "-$sp_run_session"
    for process in $sp_members; do kill -KILL "${process%:*}"; done
  fi
  for process in $sp_members; do sp_contains "$known" " $process " || known="$known$process "; done
  if [ "$empty_looks" -lt 2 ] && [ "$kills" -lt 100 ]; then
    sp_put "sp_kill_$sp_run" "$began $signals $empty_looks $kills $known"
    return
  fi
  unset "sp_kill_$sp_run"
  for process in $known; do ended=$((ended + 1)); done
  for process in $sp_members; do survivors=$((survivors + 1)); done
  sp_record killed "$signals" $((ended - survivors)) "$survivors"
}
