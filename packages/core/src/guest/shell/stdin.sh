# A command's standard input. Where it stays open, each write is a file, named in a log that a feeder follows; so a
# write never waits for the command to read.

sp_open_stdin() {
  sp_payload >"$sp_log.in" || sp_refuse disk-full
  if [ "$sp_stdin" = given ]; then
    exec <"$sp_log.in"
    rm -f "$sp_log.in"
    return
  fi
  { sp_append "$sp_log.writes" "$sp_run.in" && mkfifo "$sp_log.pipe"; } || sp_refuse disk-full
  # In a session of its own, the feeder does not count as part of the job.
  (sp_exec_guest "sp_feed $sp_run" "$sp_setsid" "$sp_sh" 3>&- 4>&- >"$sp_log.pipe" 8<"$sp_log.writes" &)
  exec <"$sp_log.pipe"
}

# sp_feed RUN
sp_feed() {
  sp_use_run "$1"
  sp_with_bell sp_wait_until 999999999999 sp_feed_writes
}

# Succeeds when there will be no more.
sp_feed_writes() {
  local name
  while read -r name <&8; do
    [ "$name" != close ] || return 0
    cat "$sp_state/runs/$name" || return 0
    rm -f "$sp_state/runs/$name"
  done
  sp_read_run
  [ -n "$sp_status" ]
}

# sp_file_feed JOB write|close
sp_file_feed() {
  local name="$sp_run.in"
  sp_read_verdict "$1" || sp_abort NO_JOB
  sp_use_run "$sp_winner"
  sp_read_run
  if [ -n "$sp_status" ] || [ ! -e "$sp_log.writes" ] || grep -qx close "$sp_log.writes"; then
    [ "$2" = close ] || sp_abort STDIN_CLOSED
  elif [ "$2" = close ]; then
    sp_append "$sp_log.writes" close
  else
    sp_payload >"$sp_state/runs/$name" && sp_append "$sp_log.writes" "$name"
  fi
}
