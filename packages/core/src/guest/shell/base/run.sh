# A run is one turn of a worker. Its log holds these events:
#
#   pump STREAM PROCESS                        who copies a stream to disk
#   job BELL SUPERVISOR LEADER LEFTOVERS       it has taken a job
#   running TIME TIMEOUT LEASE                 it won the verdict
#   exit CODE TIME | stop REASON TIME          the first of these is the ending
#   sweep, cleaned SIGNALS ENDED SURVIVORS     its processes are to be ended; they have been
#   closed STREAM SIZE [held]                  all of a stream that belongs to the result is on disk
#   broken, released                           a pump died; the output has been dropped

sp_use_run() {
  sp_run=$1 sp_log=$sp_state/runs/$1
}

# The log is shell text, because `.` reads a block at a time, and `read` only a byte. A line that lacks its final dot
# was cut short.
sp_record() {
  sp_append "$sp_log" sp_event "$@" .
}

# Reads the current run's log. Succeeds once the ending is complete.
sp_read_run() {
  sp_status='' sp_exit_code=- sp_began='' sp_ended_at='' sp_receipt='' sp_sweeping='' sp_released=''
  sp_out_size='' sp_err_size='' sp_complete='' sp_leftovers='' sp_bell='' sp_leader='' sp_broken=''
  sp_out_pump='' sp_err_pump='' sp_held_open=''
  # shellcheck source=/dev/null
  [ ! -r "$sp_log" ] || . "$sp_log"
  [ -n "$sp_complete" ]
}

sp_event() {
  case $* in *' .') ;; *) return ;; esac
  case $1 in
  pump) if [ "$2" = out ]; then sp_out_pump=$3; else sp_err_pump=$3; fi ;;
  job) sp_bell=$2 sp_supervisor=$3 sp_leader=$4 sp_leftovers=$5 ;;
  running) sp_began=$2 sp_timeout=$3 sp_lease=$4 ;;
  exit)
    [ -z "$sp_status" ] || return
    sp_status=exited sp_exit_code=$2 sp_ended_at=$3
    if [ "$sp_leftovers" = end ]; then sp_sweeping=1; else sp_receipt='- 0 0'; fi
    ;;
  stop) [ -n "$sp_status" ] || sp_status=$2 sp_ended_at=$3 sp_sweeping=1 ;;
  sweep) sp_sweeping=1 ;;
  cleaned) sp_sweeping='' sp_receipt=${sp_receipt:-$2 $3 $4} ;;
  closed)
    if [ "$2" = out ]; then sp_out_size=${sp_out_size:-$3}; else sp_err_size=${sp_err_size:-$3}; fi
    [ "$4" != held ] || sp_held_open=held
    ;;
  broken) [ -n "$sp_complete" ] || sp_broken=1 ;;
  released) sp_released=1 ;;
  esac
  [ -n "$sp_receipt" ] && [ -n "$sp_out_size" ] && [ -n "$sp_err_size" ] && sp_complete=1
}

sp_send_ending() {
  [ -z "$sp_broken" ] || sp_status=lost
  sp_queue_frame end "$sp_status" "$sp_exit_code" "$(((sp_ended_at - ${sp_began:-$sp_ended_at}) * 10))" "$sp_receipt"
}

# sp_notify WORD...: tells the ticker of a run.
sp_notify() {
  local ticker=''
  sp_append "$sp_state/journal" "$@" || return
  [ ! -s "$sp_state/alarm" ] || read -r ticker <"$sp_state/alarm"
  sp_ring "$ticker"
}
