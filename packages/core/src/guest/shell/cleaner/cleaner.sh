# The cleaner keeps the guest's folder from growing with the number of commands. No job waits for it. Its queue takes:
#
#   release JOB...   from a call: these jobs' output may go
#   clean            from the watchdog, at most once a second, or from whoever finds the disk full
#
# Its functions share `trash`, the files to remove, and `trash_count`.

# What has lain in the spool for this long belongs to a caller that died.
sp_spool_life=720000

sp_run_cleaner() {
  local request jobs job trash='' trash_count=0 spool_checked_at
  sp_stand_for cleaner || return
  exec >/dev/null 7<>"$sp_state/cleaner"
  sp_trace_as cleaner
  cd "$sp_state" || return
  sp_fill_reserve "$sp_whole_reserve"
  sp_mark_spool
  while sp_generation_lives && read -r request jobs <&7; do
    case $request in
    release) for job in $jobs; do sp_release "$job"; done ;;
    clean) sp_clean ;;
    esac
  done
}

# sp_release JOB: makes its run the current one, or fails if there is no such job.
sp_release() {
  sp_read_verdict "$1" && sp_use_run "$sp_winner" && sp_record released
}

sp_clean() {
  local kept_output=''
  sp_has_reserve "$sp_whole_reserve" || sp_restore_reserve
  sp_clock
  sp_archive_runs
  sp_trash_dead_pipes
  [ "$sp_now" -lt $((spool_checked_at + sp_spool_life)) ] || sp_trash_old_spool
  sp_empty_trash
  [ -z "$kept_output" ] || sp_enforce_budget
}

# Only once there is room to spare.
sp_restore_reserve() {
  sp_measure_disk
  [ "$sp_free_kib" -gt 4096 ] || return
  rm -rf trash/*
  sp_fill_reserve "$sp_whole_reserve"
}

# sp_trash FILE...: they are removed in this order, many to a fork. A pattern that matched nothing does no harm.
sp_trash() {
  trash="$trash $*"
  [ $((trash_count += $#)) -lt 500 ] || sp_empty_trash
}

sp_empty_trash() {
  [ -n "$trash" ] || return 0
  set -f
  # shellcheck disable=SC2086 # A list of plain words.
  { ! sp_has_reserve "$sp_whole_reserve" && mv -f $trash trash/; } || rm -rf $trash
  set +f
  trash='' trash_count=0
}

sp_trash_dead_pipes() {
  local file name
  for file in workers/*:*; do
    name=${file#*/}
    [ ! -e "$file" ] || sp_lives "${name%%.*}" || sp_trash "$file"
  done
  for file in wakeups/* stamps/* dispatcher.[0-9]*; do
    [ ! -e "$file" ] || [ -e "/proc/${file##*[/.]}" ] || sp_trash "$file"
  done
}

sp_mark_spool() {
  sp_clock
  spool_checked_at=$sp_now
  true >spool-checked
}

sp_trash_old_spool() {
  local file
  for file in spool/*; do [ ! spool-checked -nt "$file" ] || sp_trash "$file"; done
  sp_mark_spool
}
