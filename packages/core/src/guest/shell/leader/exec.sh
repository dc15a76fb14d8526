# The last step of a spec's sp_command. These names are part of the protocol.

# sp_exec_script SCRIPT: a process list must not show it.
sp_exec_script() {
  if [ -n "$sp_bash" ] && sp_is_one_program "$1"; then sp_exec "$sp_bash" -c -- "$1"; fi
  sp_set SANDPORT_SCRIPT "$1"
  # shellcheck disable=SC2016 # bash expands it. Its syntax errors quote the line, so nothing may go in front of that.
  [ -z "$sp_bash" ] || sp_exec "$sp_bash" -c 'export -n SANDPORT_SCRIPT; eval -- "$SANDPORT_SCRIPT"'
  sp_exec "$sp_sh" -c "$sp_unlisted"
}

# bash turns itself into such a program, whose own words are then all that shows. That saves a process.
sp_is_one_program() {
  case $1 in
  *[!A-Za-z0-9_./:,+@\ -]* | time\ * | eval\ * | command\ * | builtin\ * | source\ * | .\ * | read\ * | \ *) return 1 ;;
  esac
}

# For a script longer than the kernel lets a variable be.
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

# sp_exec PROGRAM ARGUMENT...: the command's two pipes are on descriptors 3 and 4 until now.
sp_exec() {
  local sp_name
  sp_tag_self
  if [ -n "$sp_late_names$sp_isolated" ]; then
    for sp_name in $sp_late_names; do
      ! sp_get "sp_held_$sp_name" || set -- "$sp_name=$sp_value" "$@"
    done
    set -- "$sp_env" ${sp_isolated:+-i} "$@"
  fi
  sp_claim "$sp_half_reserve"
  [ -z "$sp_merge" ] || exec 4>&3
  exec "$@" >&3 2>&4 3>&- 4>&-
}

# sp_change_files FUNCTION ARGUMENT...: a file operation is a job too, and so gets a verdict and recovery.
sp_change_files() {
  # The caller's own bytes never get the reserve's room.
  if [ -n "$sp_inline$sp_staged" ]; then sp_claim "$sp_whole_reserve"; else sp_claim "$sp_half_reserve"; fi
  export LC_ALL=C
  set +x
  "$@" >&3 2>&4 3>&- 4>&-
}
