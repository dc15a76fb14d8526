# One call that waits on many jobs, for channels on which calls are scarce.

# sp_op_watch WATCHER TURN WAIT LEASE (JOB UNTIL OUT_SEEN ERR_SEEN)...: names the jobs that have news. A watcher's later
# turn ends its earlier one.
sp_op_watch() {
  local turn_file="$sp_state/spool/watch.$1" turn="$2" wait="$3" lease="$4" latest=0 watched=''
  shift 4
  [ ! -s "$turn_file" ] || read -r latest <"$turn_file"
  [ "$turn" -lt "$latest" ] || sp_overwrite "$turn_file" "$turn"
  while [ $# -gt 0 ]; do
    if sp_read_verdict "$1"; then
      sp_use_run "$sp_winner"
      sp_renew_lease $((wait + lease))
      watched="$watched $1 $sp_run $2 $3 $4"
    else
      sp_frame news "$1"
      wait=0
    fi
    shift 4
  done
  # shellcheck disable=SC2086 # A list of words.
  sp_with_wakeups sp_wait_until "$wait" sp_report_news "$turn_file" "$turn" $watched
}

# sp_report_news TURN_FILE TURN (JOB RUN UNTIL OUT_SEEN ERR_SEEN)...
sp_report_news() {
  local latest=0 found=''
  read -r latest <"$1"
  [ "${latest:-0}" -le "$2" ] || return 0
  shift 2
  sp_begin_round
  while [ $# -gt 0 ]; do
    sp_use_run "$2"
    if sp_has_news "$3" "$4" "$5"; then
      sp_frame news "$1"
      found=1
    fi
    shift 5
  done
  [ -n "$found" ]
}
