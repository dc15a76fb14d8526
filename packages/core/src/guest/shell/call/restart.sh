# Where a pause may keep only the disk, the sandbox goes on without its processes. Any other new machine has replaced
# it: a disk that was not put away in order may have lost verdicts, and a command would run twice.

# The client is about to pause this machine.
sp_op_pausing() {
  sp_append "$sp_state/paused" "$sp_minted_for" || sp_fail ENOSPC
}

# Succeeds if the records were paused on their last machine, and now belong to sp_machine. Any call may be the first
# after a pause, and so may many at once: one does the work, and the others wait for it.
sp_survive_pause() {
  local tries=0 wanted="$sp_sandbox $sp_machine"
  until [ "$sp_minted_for" = "$wanted" ]; do
    [ "${sp_minted_for%% *}" = "$sp_sandbox" ] && grep -qxF "$sp_minted_for ." "$sp_state/paused" || return
    [ $((tries += 1)) -le 200 ] || return
    (sp_stand_for "restart.${sp_machine%/*}.${sp_machine#*/}" && sp_move_in "$wanted") || sleep 0.1
    sp_load_identity "$sp_generation"
  done
}

# sp_move_in SANDBOX_AND_MACHINE: safe to repeat until its last step, which lets calls in.
sp_move_in() {
  sp_load_identity "$sp_generation"
  [ "$sp_minted_for" != "$1" ] || return 0
  # A machine may get a new identity and keep its processes. Those of a job that is called lost must not run on.
  sp_end_tagged "$sp_tag_prefix"
  sp_lose_runs
  sp_forget_processes || return
  sp_link_home
  [ -e "$sp_state/ready" ] || sp_op_setting_up
  sp_with_room sp_add_line "$sp_state/identity" "$(sp_assign sp_minted_for "$1")"
}

# Ends every run that was under way. Pids and times in its log are the old machine's, so the watchdog cannot.
sp_lose_runs() {
  local log stream
  sp_clock
  for log in "$sp_state"/runs/*; do
    case ${log##*/} in *[!0-9]*) continue ;; esac
    sp_use_run "${log##*/}"
    sp_read_run
    [ -n "$sp_leader" ] || continue
    if [ -z "$sp_complete" ]; then
      sp_record stop lost "$sp_now"
      # Even a command that had exited may have left output in a pipe.
      sp_record broken
      for stream in out err; do
        sp_measure "$stream"
        sp_record closed "$stream" "$sp_size" held
      done
    fi
    sp_record killed - 0 0
  done
}

# A new process may have both the pid and the start time of an old one.
sp_forget_processes() {
  local role log
  for role in dispatcher watchdog cleaner; do
    log=$sp_state/$role.holders
    # Each line stays, since a dispatcher numbers its runs by its place in the log.
    sp_with_room sp_vacate "$log" "$(grep -c . "$log")" || return
  done
  rm -rf "$sp_state"/workers/* "$sp_state"/wakeups/* "$sp_state"/stamps/* "$sp_state"/dispatcher.[0-9]*
  for role in watchdog cleaner; do [ -p "$sp_state/$role" ] || sp_with_room mkfifo "$sp_state/$role" || return; done
}

# sp_vacate LOG HOLDERS
sp_vacate() {
  local left="${2:-0}"
  while [ $((left -= 1)) -ge 0 ]; do echo '0:0 .'; done >"$1.new" && mv -f "$1.new" "$1"
}
