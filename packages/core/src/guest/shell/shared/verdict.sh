# Whether a job runs, and which attempt runs it. Jobs share 64 logs, which are never shortened. They hold:
#
#   JOB go ATTEMPT RUN FINGERPRINT   a run asks to start, just before it would exec
#   JOB fence ATTEMPT REASON         that attempt may never start
#   JOB seal                         no attempt may ever start
#
# The first `go` that nothing before it forbids is the only one that runs. That depends on earlier lines alone, so
# every reader agrees, and for ever.

sp_verdict_logs=64

# sp_find_verdict_log JOB: sets the caller's `log`. A new log in place of a lost one would let a job run twice, so
# without it the whole generation counts as destroyed.
sp_find_verdict_log() {
  case $1 in
  *[0-9a-f][0-9a-f]) log=$sp_state/verdicts/$((0x${1#"${1%??}"} % sp_verdict_logs)) ;;
  *) log=$sp_state/verdicts/0 ;;
  esac
  [ -s "$log" ] && return
  true >"$sp_state/identity"
  return 1
}

# sp_read_verdict JOB [ATTEMPT]: sets sp_verdict to go, open, sealed, or the reason for which the attempt was fenced.
# Succeeds for go, and then sets sp_winner, the run, and sp_winning_fingerprint.
sp_read_verdict() {
  local log job="$1" attempt="$2" fenced=' '
  sp_verdict=open
  sp_find_verdict_log "$1" && sp_load "$log"
  [ "$sp_verdict" = go ]
}

# One line of a log, for sp_read_verdict. Once the job is decided it is forgotten, so that no later line matches.
sp_entry() {
  [ "$1" = "$job" ] || return
  case $* in *' .') ;; *) return ;; esac
  case $2 in
  go)
    case $fenced in *" $3 "*) return ;; esac
    sp_verdict=go sp_winner=$4 sp_winning_fingerprint=$5 job=/
    ;;
  fence)
    fenced="$fenced$3 "
    [ "$3 $sp_verdict" != "$attempt open" ] || sp_verdict=$4
    ;;
  seal) sp_verdict=sealed job=/ ;;
  esac
}

# sp_append_verdict JOB WORD...
sp_append_verdict() {
  local log
  sp_find_verdict_log "$1" && sp_append "$log" sp_entry "$@"
}
