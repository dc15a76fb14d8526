# Whether a job runs, and which attempt runs it. A job's log holds:
#
#   go ATTEMPT RUN FINGERPRINT   a run asks to start, just before it would exec
#   fence ATTEMPT [REASON]       that attempt may never start
#   seal                         no attempt may ever start
#
# The first `go` that nothing before it forbids is the only one that runs. That depends on earlier lines alone, so
# every reader agrees, and for ever.

# sp_read_verdict JOB [ATTEMPT]: succeeds if the job has a run. Otherwise sp_verdict is open, fenced or the reason.
sp_read_verdict() {
  local word attempt detail fingerprint fenced=' '
  sp_verdict=open
  [ -r "$sp_state/jobs/$1" ] || return
  while read -r word attempt detail fingerprint; do
    case $word in
    go)
      case $fenced in *" $attempt "*) continue ;; esac
      sp_verdict=go sp_winner=$detail sp_winning_fingerprint=$fingerprint
      return 0
      ;;
    fence)
      fenced="$fenced$attempt "
      [ "$attempt $sp_verdict" != "$2 open" ] || sp_verdict=${detail:-fenced}
      ;;
    seal)
      sp_verdict=sealed
      break
      ;;
    esac
  done <"$sp_state/jobs/$1"
  return 1
}

# sp_append_verdict JOB WORD...
sp_append_verdict() {
  local job="$1"
  shift
  sp_append "$sp_state/jobs/$job" "$@"
}

# sp_find_job JOB SEAL: makes its run the current one, or answers that there is none.
sp_find_job() {
  if ! sp_read_verdict "$1" && [ "$2 $sp_verdict" = "1 open" ]; then
    sp_append_verdict "$1" seal
    sp_read_verdict "$1"
  fi
  case "$2 $sp_verdict" in
  ?" go")
    sp_use_run "$sp_winner"
    return
    ;;
  "1 open") sp_frame undecided ;;
  *) sp_frame missing ;;
  esac
  return 1
}
