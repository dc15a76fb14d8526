# A run is one supervisor with its pumps. Its log holds:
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

sp_record() {
  sp_append "$sp_log" "$@"
}

# Reads the current run's log. Succeeds once the ending is complete.
sp_read_run() {
  local word a b c d
  sp_status='' sp_exit_code=- sp_began='' sp_ended_at='' sp_receipt='' sp_sweeping='' sp_released=''
  sp_out_size='' sp_err_size='' sp_complete='' sp_leftovers='' sp_bell='' sp_leader='' sp_broken=''
  sp_out_pump='' sp_err_pump='' sp_held_open=''
  while read -r word a b c d; do
    case $word in
    pump) if [ "$a" = out ]; then sp_out_pump=$b; else sp_err_pump=$b; fi ;;
    job) sp_bell=$a sp_supervisor=$b sp_leader=$c sp_leftovers=$d ;;
    running) sp_began=$a sp_timeout=$b sp_lease=$c ;;
    exit)
      [ -z "$sp_status" ] || continue
      sp_status=exited sp_exit_code=$a sp_ended_at=$b
      if [ "$sp_leftovers" = end ]; then sp_sweeping=1; else sp_receipt='- 0 0'; fi
      ;;
    stop) [ -n "$sp_status" ] || sp_status=$a sp_ended_at=$b sp_sweeping=1 ;;
    sweep) sp_sweeping=1 ;;
    cleaned) sp_sweeping='' sp_receipt=${sp_receipt:-$a $b $c} ;;
    closed)
      if [ "$a" = out ]; then sp_out_size=${sp_out_size:-$b}; else sp_err_size=${sp_err_size:-$b}; fi
      sp_held_open=$sp_held_open$c
      ;;
    broken) [ -n "$sp_complete" ] || sp_broken=1 ;;
    released) sp_released=1 ;;
    esac
    [ -n "$sp_receipt" ] && [ -n "$sp_out_size" ] && [ -n "$sp_err_size" ] && sp_complete=1
  done <"$sp_log"
  [ -n "$sp_complete" ]
}

sp_send_ending() {
  [ -z "$sp_broken" ] || sp_status=lost
  sp_frame end "$sp_status" "$sp_exit_code" "$(((sp_ended_at - ${sp_began:-$sp_ended_at}) * 10))" "$sp_receipt"
}

# Whoever completes the ending wakes the call that started the job. Other calls hear of it at the next tick.
sp_ring_if_ended() {
  if sp_read_run && [ -n "$sp_bell" ]; then sp_ring "$sp_bell"; fi
}

# sp_notify WORD...: tells the ticker of a run.
sp_notify() {
  local ticker=''
  sp_append "$sp_state/journal" "$@" || return
  [ ! -s "$sp_state/alarm" ] || read -r ticker <"$sp_state/alarm"
  sp_ring "$ticker"
}
