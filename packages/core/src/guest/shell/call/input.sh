# Writing to a job's standard input. ../feeder/feeder.sh has the other half.

# sp_op_input JOB WRITER NUMBER FORM DATA: safe to repeat. DATA is the escapes, or the size of the call's own input.
sp_op_input() {
  local name=- problem=''
  sp_find_job "$1" 0 || return
  if ! sp_ensure_helpers; then
    sp_frame dormant
    return
  fi
  if sp_takes_input; then
    sp_inspect self
    [ "$4" = close ] || name=in.$2.$3.$sp_pid
    case $4 in
    escaped) sp_with_room sp_overwrite_escapes "$sp_log.$name" "$5" || problem=ENOSPC ;;
    bytes) problem=$(LC_ALL=C sp_store_input "$sp_log.$name" "$5" 2>&1) || problem=${problem:-EIO} ;;
    close) sp_with_room sp_overwrite "$sp_log.closed" ;;
    esac
    if [ -n "$problem" ] || ! sp_append "$sp_log.writes" "$2" "$3" "$4" "$name"; then
      sp_was_written "$2" "$3" || sp_fail "${problem:-ENOSPC}"
      return
    fi
    sp_wake "$sp_feeder"
    # Only a close that raced this write can have come before it.
    [ -e "$sp_log.closed" ] || return 0
  fi
  [ "$4" = close ] || sp_was_written "$2" "$3" || sp_frame closed
}

# For the current run. Sets what sp_read_run does.
sp_takes_input() {
  sp_read_run
  [ -z "$sp_status" ] && [ -e "$sp_log.writes" ] && [ ! -e "$sp_log.closed" ]
}

# sp_overwrite_escapes FILE ESCAPES: some shells' echo would read them.
sp_overwrite_escapes() {
  printf '%s\n' "$2" 1<>"$1"
}

# sp_store_input FILE SIZE
sp_store_input() {
  cat >"$1" && [ $(($(wc -c <"$1"))) = "$2" ] && return
  rm -f "$1"
  return 1
}

# sp_was_written WRITER NUMBER: whether the log has it before any close. The cleaner moves the log to output/.
sp_was_written() {
  case $(grep -h -m 1 -E "^($1 $2 [^ ]+|[^ ]+ [^ ]+ close) [^ ]+ [.]\$" "$sp_log.writes" "$sp_output.writes") in
  "$1 $2 "*) ;;
  *) return 1 ;;
  esac
}
