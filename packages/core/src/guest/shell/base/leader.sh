# The leader becomes a job's command. It is started ahead of the job, in a session of its own. Its variables all start
# with sp_, so that it clobbers none of the caller's.

# sp_lead HOME SANDBOX GENERATION WORKER RUN
sp_lead() {
  sp_sandbox=$2 sp_generation=$3 sp_state=$1/$3 sp_worker=$4 sp_search_path=$PATH
  sp_use_run "$5"
  # With the worker as the only writer, the wait ends if it dies.
  exec 9<"$sp_state/workers/$sp_worker" 5>&- 6>&- 7>&-
  sp_inspect self
  sp_leader=$sp_process
  # shellcheck source=/dev/null
  . "$sp_state/identity"
  read -r sp_spec <&9 && [ "$sp_spec" != dismissed ] || exit
  exec 9<&-
  sp_read_spec "$sp_state/spool/$sp_spec"
  sp_take_job
}

sp_read_spec() {
  # shellcheck source=/dev/null
  . "$1"
  if [ "$sp_kind" = file ] || [ -n "$sp_stdin$sp_long_spec$sp_long_script" ]; then
    sp_base_only=''
    # shellcheck source=/dev/null
    for sp_file in "$sp_home/guest.sh" "$sp_state/identity" "$1"; do . "$sp_file"; done
  fi
  # It holds secrets.
  true >"$1"
  sp_trash spec "$sp_spec"
}

sp_take_job() {
  sp_record job "$sp_caller" "$sp_worker" "$sp_leader" "$sp_leftovers" || sp_refuse disk-full
  sp_notify run "$sp_run" "$sp_job" "$sp_kind" "$sp_started_at" || sp_refuse disk-full
  [ -z "$sp_long_spec" ] || sp_load_spec
  cd "$sp_workdir" || [ "$sp_kind" = file ] || [ "${sp_cwd#/}" != "$sp_cwd" ] || sp_refuse no-cwd
  [ -z "$sp_cwd" ] || sp_enter_cwd
  [ -z "$sp_stdin" ] || sp_open_stdin
  [ -z "$sp_long_script" ] || sp_script >"$sp_log.script" || sp_refuse disk-full
  sp_command
}

# For a spec too long to travel with its start.
sp_load_spec() {
  sp_payload >"$sp_log.spec" || sp_refuse disk-full
  # shellcheck source=/dev/null
  . "$sp_log.spec"
  rm -f "$sp_log.spec"
}

sp_enter_cwd() {
  sp_resolve_path "$sp_cwd"
  cd -P "$sp_path" && return
  [ -e "$sp_path" ] || sp_refuse no-cwd
  [ -d "$sp_path" ] || sp_refuse cwd-not-a-folder
  sp_refuse cwd-denied
}

sp_refuse() {
  sp_append_verdict "$sp_job" fence "$sp_attempt" "$1"
  exit
}

# Returns only in the one run that may go ahead. Supervision is in place by now: the ticker knows of this process.
sp_claim() {
  sp_append_verdict "$sp_job" go "$sp_attempt" "$sp_run" "$sp_fingerprint" || exit
  sp_read_verdict "$sp_job" && [ "$sp_winner" = "$sp_run" ] || exit
  sp_clock
  sp_record running "$sp_now" "$sp_timeout" "$sp_lease"
  [ "$sp_caller_waits" != 0 ] || sp_ring "$sp_caller"
}

# sp_exec_script SCRIPT
sp_exec_script() {
  sp_exec "${sp_bash:-$sp_sh}" -c -- "$1"
}

# For a script longer than the kernel lets an argument be.
sp_exec_long_script() {
  sp_exec "${sp_bash:-$sp_sh}" "$sp_log.script"
}

# sp_exec_program PROGRAM ARGUMENT...
sp_exec_program() {
  sp_find_program "$1" "$sp_search_path" || { [ "${1#*/}" != "$1" ] && [ -e "$1" ]; } || sp_refuse no-program
  # A bare name needs a PATH, and could be taken for an option, or by some builds of busybox for an applet of their own.
  if [ -n "$sp_prefers_applets" ] || [ "${1#-}" != "$1" ] || [ -z "${PATH+set}" ]; then
    shift
    set -- "$sp_program" "$@"
  fi
  # shellcheck disable=SC2016 # env would take this name for a variable, so a shell has to pass it on.
  case $1 in *=*) set -- "$sp_sh" -c 'exec "$@"' sh "$@" ;; esac
  sp_exec "$@"
}

sp_exec() {
  sp_tag_self
  if [ -n "$sp_late$sp_isolated" ]; then
    for sp_name in $sp_late; do
      eval "[ -z \"\${sp_late_$sp_name+set}\" ] || set -- \"$sp_name=\$sp_late_$sp_name\" \"\$@\""
    done
    set -- "$sp_env" ${sp_isolated:+-i} "$@"
  fi
  sp_claim
  [ -z "$sp_merge" ] || exec 4>&3
  exec "$@" >&3 2>&4 3>&- 4>&-
}

# sp_change_files FUNCTION ARGUMENT...: a file operation is a job too, and so gets a verdict and recovery.
sp_change_files() {
  sp_claim
  export LC_ALL=C
  "$@" >&3 2>&4 3>&- 4>&-
}
