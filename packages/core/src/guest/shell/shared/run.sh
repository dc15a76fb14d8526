# A run is one turn of a worker. Its log holds these events:
#
#   pump STREAM PROCESS                             who copies a stream to disk
#   job STARTER WORKER LEADER SPEC KIND LEFTOVERS   it has taken a job, from the call whose pid is STARTER
#   feeder PID, terminal DEVICE                     who passes its input on; what it runs on
#   running TIME TIMEOUT LEASE PACED                it won the verdict
#   exit CODE TIME | stop REASON TIME               the first of these is the ending
#   kill, killed SIGNALS ENDED SURVIVORS            its processes are to be ended; they have been
#   closed STREAM SIZE single|several|held          the result's part of a stream is on disk: in one segment, in several,
#                                                   or in a stream that a leftover process holds open
#   broken                                          a pump died
#   released                                        its caller wants the output no more
#
# The cleaner later replaces the log with one line in `endings`.

# sp_use_run RUN: makes it the current run. Sets sp_run, sp_log and sp_output, with which its segments' paths start.
sp_use_run() {
  sp_run=$1 sp_log=$sp_state/runs/$1 sp_output=$sp_state/output/$1
}

# sp_record EVENT...
sp_record() {
  sp_append "$sp_log" sp_event "$@"
}

# Reads the current run. Succeeds once its ending is complete. Sets all that sp_forget_run names.
sp_read_run() {
  sp_forget_run
  sp_load "$sp_log"
  # A log with no job has either not had one yet, or holds only what came after the run was archived.
  if [ -z "$sp_leader" ]; then
    sp_forget_run
    sp_load "$sp_state/endings/${sp_run%??}"
    sp_load "$sp_log"
  fi
  [ -n "$sp_receipt" ] && [ -n "$sp_out_size" ] && [ -n "$sp_err_size" ] && sp_complete=1
}

sp_forget_run() {
  sp_leader='' sp_supervisor='' sp_starter='' sp_spec='' sp_kind='' sp_leftovers='' sp_feeder='' sp_terminal_device=''
  sp_began='' sp_timeout=0 sp_lease=0 sp_paced=0
  sp_status='' sp_exit_code=- sp_ended_at='' sp_killing='' sp_killed='' sp_receipt='' sp_complete='' sp_broken=''
  sp_out_pump='' sp_err_pump='' sp_out_size='' sp_err_size='' sp_scattered='' sp_released=''
  sp_archived='' sp_pack=- sp_packed_at=0
}

# One line of a run's log.
sp_event() {
  case $* in *' .') ;; *) return ;; esac
  case $1 in
  pump) if [ "$2" = out ]; then sp_out_pump=$3; else sp_err_pump=$3; fi ;;
  job) sp_starter=$2 sp_supervisor=$3 sp_leader=$4 sp_spec=$5 sp_kind=$6 sp_leftovers=$7 ;;
  feeder) sp_feeder=$2 ;;
  terminal) sp_terminal_device=$2 ;;
  running) sp_began=$2 sp_timeout=$3 sp_lease=$4 sp_paced=$5 ;;
  exit)
    [ -z "$sp_status" ] || return
    sp_status=exited sp_exit_code=$2 sp_ended_at=$3
    if [ "$sp_leftovers" = end ]; then sp_killing=1; else sp_receipt='- 0 0'; fi
    ;;
  stop) [ -n "$sp_status" ] || sp_status=$2 sp_ended_at=$3 sp_killing=1 ;;
  kill) sp_killing=1 ;;
  killed) sp_killing='' sp_killed=1 sp_receipt=${sp_receipt:-$2 $3 $4} ;;
  closed)
    if [ "$2" = out ]; then sp_out_size=${sp_out_size:-$3}; else sp_err_size=${sp_err_size:-$3}; fi
    [ "$4" = single ] || sp_scattered=1
    ;;
  broken) [ -n "$sp_out_size" ] && [ -n "$sp_err_size" ] || sp_broken=1 ;;
  released) sp_released=1 ;;
  esac
}

# One line of `endings`: RUN STATUS CODE BEGAN ENDED_AT SIGNALS ENDED SURVIVORS OUT_SIZE ERR_SIZE PACK OFFSET
sp_ending() {
  [ "$1 ${13}" = "$sp_run ." ] || return
  sp_status=$2 sp_exit_code=$3 sp_began=$4 sp_ended_at=$5 sp_receipt="$6 $7 $8"
  sp_out_size=$9 sp_err_size=${10} sp_pack=${11} sp_packed_at=${12} sp_archived=1 sp_scattered=1
}

# sp_notify_watchdog WORD RUN [WORD...]: the journal is the watchdog's inbox, and also the list of jobs.
sp_notify_watchdog() {
  local watchdog='' _
  sp_append "$sp_state/journal" "$@" || return
  read -r watchdog _ <"$sp_state/watchdog.pid"
  sp_wake "$watchdog"
  return 0
}

# sp_caller_is_silent TIME: whether it is past that time, and past the one by which the caller said it would be back.
sp_caller_is_silent() {
  local heard=''
  [ "$sp_now" -gt "$1" ] || return
  read -r heard <"$sp_log.heard"
  [ "$sp_now" -gt "${heard:-0}" ]
}
