# The leader becomes a job's command. It is started ahead of the job, in a session of its own. Once it has the caller's
# environment, it uses no variable whose name does not start with sp_.

# sp_lead WORKER RUN
sp_lead() {
  sp_become_leader "$2"
  # With the worker as the only writer, the wait ends if it dies.
  exec 9<"$sp_state/workers/$1" 5>&- 6>&- 7>&-
  read -r sp_spec <&9 && [ "$sp_spec" != dismissed ] || exit
  exec 9<&-
  sp_read_spec
  sp_take_job "$1"
  [ -z "$sp_terminal" ] || sp_open_terminal "$1"
  sp_start_command
}

# sp_become_leader RUN: sets sp_leader.
sp_become_leader() {
  sp_become leader
  sp_use_run "$1"
  sp_inspect self
  sp_leader=$sp_process
}

# Reads the spec named sp_spec. It is shell text from the client, so these names are part of the protocol. It also
# defines sp_command, and sp_script for a long script.
sp_read_spec() {
  sp_job='' sp_attempt='' sp_fingerprint='' sp_starter_waits='' sp_started_at=''
  sp_cwd='' sp_stdin='' sp_merge='' sp_isolated='' sp_paced=0 sp_terminal='' sp_long_spec='' sp_long_script=''
  sp_python_relay='' sp_inline='' sp_staged='' sp_pieces='' sp_gzip=''
  sp_load "$sp_state/spool/$sp_spec" && [ -n "$sp_job" ] || exit
  if [ "$sp_kind" = file ] || [ -n "$sp_stdin$sp_terminal$sp_long_spec$sp_long_script" ]; then
    sp_leader_only=''
    sp_load "$sp_home/guest.sh"
  fi
  # It holds secrets, and the room that its padding took is now the run's. A terminal's second leader still needs it.
  if [ -z "$sp_terminal" ] || [ -t 0 ]; then true >"$sp_state/spool/$sp_spec"; fi
  [ -z "$sp_long_spec" ] || sp_load_long_spec
}

# sp_take_job WORKER
sp_take_job() {
  sp_record job "$sp_starter" "$1" "$sp_leader" "$sp_spec" "$sp_kind" "$sp_leftovers" || sp_refuse disk-full
  sp_notify_watchdog run "$sp_run" "$sp_job" "$sp_kind" "$sp_started_at" || sp_refuse disk-full
}

sp_start_command() {
  sp_restore_folders
  cd "$sp_workdir" || [ "$sp_kind" = file ] || [ "${sp_cwd#/}" != "$sp_cwd" ] || sp_refuse no-cwd
  [ -z "$sp_cwd" ] || sp_enter_cwd
  [ -z "$sp_stdin" ] || sp_open_stdin
  [ -z "$sp_long_script" ] || sp_script >"$sp_log.script" || sp_refuse disk-full
  sp_command
}

# For a spec too long to travel with its start.
sp_load_long_spec() {
  sp_payload >"$sp_log.spec" || sp_refuse disk-full
  sp_load "$sp_log.spec"
  rm -f "$sp_log.spec"
}

# An earlier command may have removed them.
sp_restore_folders() {
  local folder
  [ -e /tmp ] || mkdir -m 1777 /tmp
  for folder in "$sp_default_tmp" "$sp_default_home" "$sp_workdir"; do
    [ -e "$folder" ] || mkdir -p "$folder"
  done
  sp_link_home
}

sp_enter_cwd() {
  sp_resolve_path "$sp_cwd"
  cd -P "$sp_path" && return
  [ -e "$sp_path" ] || sp_refuse no-cwd
  [ -d "$sp_path" ] || sp_refuse cwd-not-a-folder
  sp_refuse cwd-denied
}

# sp_refuse REASON: ends the leader, with nothing run.
sp_refuse() {
  sp_append_verdict "$sp_job" fence "$sp_attempt" "$1"
  exit
}

# sp_claim RESERVE: returns only in the one run that may go ahead. Supervision is in place by now, since the watchdog
# knows of this process. On a full disk, the job gets no room that the reserve needs to reach that level.
sp_claim() {
  sp_append_verdict "$sp_job" go "$sp_attempt" "$sp_run" "$sp_fingerprint"
  sp_read_verdict "$sp_job" && [ "$sp_winner" = "$sp_run" ] || exit
  sp_clock
  sp_record running "$sp_now" "$sp_timeout" "$sp_lease" "$sp_paced"
  [ "$sp_starter_waits" != 0 ] || sp_wake "$sp_starter"
  sp_has_reserve "$sp_whole_reserve" && return
  sp_fill_reserve "$1"
  sp_send_to "$sp_state/cleaner" clean
}
