# A command's standard input. Where it stays open, each write is a file, named in a log that the feeder follows; so a
# write never waits for the command to read. The log's lines are:
#
#   WRITER NUMBER bytes|escaped NAME   the file RUN.NAME holds the bytes, or one line of printf's escapes for them
#   WRITER NUMBER close -
#
# A writer's numbers only rise, so the feeder can tell a write that comes again, or too late.

# For the leader.
sp_open_stdin() {
  sp_with_room sp_store_stdin || sp_refuse disk-full
  if [ "$sp_stdin" = given ]; then
    # Under gVisor, /dev/stdin cannot be opened once its file is removed. That is left to the cleaner.
    exec <"$sp_log.in"
    return
  fi
  { sp_append "$sp_log.writes" leader 1 bytes in && sp_with_room mkfifo "$sp_log.pipe"; } || sp_refuse disk-full
  # In a session of its own, the feeder does not count as part of the job.
  (sp_exec_guest "sp_feed $sp_run" "$sp_setsid" "$sp_sh" 3>&- 4>&- >"$sp_log.pipe" 8<"$sp_log.writes" &)
  exec <"$sp_log.pipe"
}

sp_store_stdin() {
  sp_payload >"$sp_log.in"
}

# sp_feed RUN: its functions share `spent`, the files that have been fed, and `spent_count`.
sp_feed() {
  local spent='' spent_count=0
  sp_become feeder
  sp_use_run "$1"
  sp_have_wakeup_pipe && sp_record feeder "$sp_own_pid" || return
  sp_wait_until 999999999999 sp_feed_writes 9<>"$sp_state/wakeups/$sp_own_pid"
}

# Succeeds when there will be no more.
sp_feed_writes() {
  local writer number form name dot
  while read -r writer number form name dot <&8; do
    [ "$dot" = . ] || continue
    [ "$form" != close ] || return 0
    if ! sp_get "sp_fed_$writer" || [ "$number" -gt "$sp_value" ]; then
      sp_put "sp_fed_$writer" "$number"
      sp_feed_file "$form" "$sp_log.$name" || return 0
      sp_hurry_watchdog
    fi
    sp_spend_file "$sp_log.$name"
  done
  sp_read_run
  [ -n "$sp_status" ]
}

# sp_feed_file FORM FILE
sp_feed_file() {
  local escaped
  if [ "$1" = bytes ]; then
    [ ! -s "$2" ] || cat "$2"
  else
    # shellcheck disable=SC2059 # It holds only letters, digits and escapes.
    read -r escaped <"$2" && printf "$escaped"
  fi
}

# sp_spend_file FILE: input may be a password, so it is emptied at once. Removing takes a fork, which many share.
sp_spend_file() {
  true >"$1"
  spent="$spent $1"
  [ $((spent_count += 1)) -ge 32 ] || return 0
  # shellcheck disable=SC2086 # A list of plain words.
  rm -f $spent
  spent='' spent_count=0
}
