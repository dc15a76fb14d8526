# Dropping the output of jobs whose callers have it. Endings stay.

# sp_release JOB: fails if there is no such job. The files go with the trash.
sp_release() {
  sp_read_verdict "$1" || return
  sp_use_run "$sp_winner"
  sp_record released
  sp_trash output "$sp_run"
  sp_remove_segments out
  sp_remove_segments err
}

sp_remove_segments() {
  local start
  sp_read_segments "$1"
  [ "$sp_segments" != 0 ] || return 0
  for start in $sp_segments segments; do rm -f "$sp_log.$1.$start"; done
}

# sp_op_release JOB...: for output that is large enough to be worth a fork.
sp_op_release() {
  local job
  for job; do
    shift
    sp_release "$job" && set -- "$@" "$sp_log.out.0" "$sp_log.err.0"
  done
  [ $# = 0 ] || rm -f "$@"
}
