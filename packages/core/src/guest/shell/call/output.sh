# Reading a job's output and ending.
#
# A plan is: WAIT UNTIL LEASE PAGE NEWEST OUT_OFFSET ERR_OFFSET OUT_SEEN ERR_SEEN [PACES]. SEEN is past OFFSET where the
# reader has had the start of a character, and waits for the rest. PACES is 1 from the reader that a paced job waits for.

# sp_op_poll JOB SEAL PLAN...
sp_op_poll() {
  sp_find_job "$1" "$2" || return
  shift 2
  if sp_read_run; then sp_send_page "$@"; else sp_with_wakeups sp_send_page "$@"; fi
}

# sp_send_page PLAN...
sp_send_page() {
  local room="$4" expects_more='' err_size='' err_last='' out_size='' out_last=''
  [ "${10}" != 1 ] || [ "$6 $7" = '0 0' ] || sp_note_reader "$6" "$7" "$3"
  if ! sp_read_run; then
    [ "$1" = 0 ] || sp_wait_for_news "$@"
    if ! sp_read_run; then
      sp_renew_lease "$3"
      [ "$5" = 0 ] || sp_measure_open_streams
    fi
  fi
  # Errors go first, with up to half of the page, so that a flood of output cannot hold them back.
  sp_send_stream err "$7" "$5" "${sp_err_size:-$err_size}" $((room / 2)) "$err_last"
  sp_send_stream out "$6" "$5" "${sp_out_size:-$out_size}" "$room" "$out_last"
  [ -z "$sp_complete" ] || sp_send_ending
}

# Sets the caller's `err_size` and `out_size`, and `err_last` and `out_last`, the segments that end there.
sp_measure_open_streams() {
  [ -n "$sp_err_size" ] || { sp_measure err; err_size=$sp_size err_last=$sp_segment; }
  [ -n "$sp_out_size" ] || { sp_measure out; out_size=$sp_size out_last=$sp_segment; }
  [ ! -e "$sp_log" ] || return 0
  # The run has been archived meanwhile, and a stream that had moved would pass for empty.
  err_last='' out_last=''
  sp_read_run
}

# sp_note_reader OUT_OFFSET ERR_OFFSET LEASE: sets the caller's `expects_more`.
sp_note_reader() {
  sp_with_room sp_overwrite "$sp_log.read" "$1" "$2"
  sp_renew_lease "$3"
  expects_more=1
}

# sp_wait_for_news PLAN...
sp_wait_for_news() {
  sp_renew_lease $(($1 + $3))
  sp_wait_until "$1" sp_round_has_news "$2" "$8" "$9"
}

sp_round_has_news() {
  if [ "$1" = end ]; then
    sp_read_run
  else
    sp_begin_round
    sp_has_news "$@" && return
    # Where some output has come, more is likely. Hurrying is costly, so it is only for a reader that has to wait.
    [ "$sp_round$expects_more" != 01 ] || sp_hurry_watchdog
    return 1
  fi
}

# sp_has_news UNTIL OUT_SEEN ERR_SEEN
sp_has_news() {
  sp_may_have_changed "$sp_log" && sp_read_run && return
  [ "$1" = output ] && { sp_has_grown out "$2" || sp_has_grown err "$3"; }
}

# sp_has_grown STREAM SEEN
sp_has_grown() {
  sp_find_last_segment "$1" && sp_may_have_changed "$sp_segment" && sp_measure_segment "$sp_segment" &&
    [ "$sp_size" -gt "$2" ]
}

# sp_send_stream STREAM OFFSET NEWEST SIZE LIMIT MEASURED_SEGMENT: sends what is left from the offset on, up to any gap,
# and takes that from the caller's `room`.
sp_send_stream() {
  local stream="$1" from="$2" size="${4:-$2}" limit="$5" measured="$6" begun=''
  [ $((size - $3)) -le "$from" ] || from=$((size - $3))
  if [ -z "$sp_released" ] && [ "$from" -lt "$size" ]; then
    if [ "$sp_pack" != - ]; then sp_send_packed; else sp_send_short || sp_send_segments; fi
    # The cleaner has just moved it. That is no gap: the reader asks again.
    [ -n "$begun$sp_archived" ] || [ -e "$sp_log" ] || sp_begin_stream
  fi
  [ -n "$begun" ] || sp_queue_frame "$stream" "$size" "$size"
}

# The functions from here to sp_send_ending are steps of sp_send_stream, and share its variables.

sp_begin_stream() {
  [ -n "$begun" ] || sp_queue_frame "$stream" "$from" "$size"
  begun=1
}

# sp_send_part FILE START END: the file's first byte is at START in the stream. Fails once the page can take no more.
sp_send_part() {
  local length=$(($3 - from < limit ? $3 - from : limit))
  sp_begin_stream
  sp_send_range "$1" $((from - $2)) "$length" || return
  room=$((room - length)) limit=$((limit - length)) from=$((from + length))
  [ "$limit" -gt 0 ] && [ "$from" -lt "$size" ]
}

# A character may lie across two segments, so a page goes on into the next.
sp_send_segments() {
  local file start end
  for file in "$sp_output.$stream".*; do
    [ -s "$file" ] || continue
    start=$((${file##*.} - sp_origin)) end=$size
    [ -z "$begun" ] || [ "$start" = "$from" ] || return
    if [ "$file" != "$measured" ] && [ "$sp_complete,$sp_scattered" != 1, ]; then
      sp_measure_segment "$file"
      end=$((sp_size < size ? sp_size : size))
    fi
    [ "$end" -gt $((from > start ? from : start)) ] || continue
    [ "$from" -ge "$start" ] || from=$start
    sp_send_part "$file" "$start" "$end" || return
  done
}

# A pack holds the first segment of stdout, and then that of stderr.
sp_send_packed() {
  local offset=$((sp_packed_at + 1))
  [ "$stream" = out ] || offset=$((offset + sp_out_size + 1))
  [ ! -s "$sp_state/output/$sp_pack" ] || sp_send_part "$sp_state/output/$sp_pack" $((-offset)) "$size"
}

# Saves a fork on short text. `read` drops NUL, which the length then gives away.
sp_send_short() {
  local line='' text=''
  [ "$sp_complete,$sp_scattered,$from" = 1,,0 ] && [ "$size" -le 512 ] || return
  while IFS='' read -r line; do text=$text$line$sp_newline; done <"$sp_output.$stream.$sp_first_segment"
  text=${text#?}$line
  [ "${#text}" = "$size" ] || return
  sp_begin_stream
  room=$((room - size))
  case $text in
  *\\*) sp_flush && printf %s "$text" ;;
  *) sp_unsent=$sp_unsent$text ;;
  esac
}

# For the run that was last read.
sp_send_ending() {
  [ -z "$sp_broken" ] || sp_status=lost
  sp_queue_frame end "$sp_status" "$sp_exit_code" "$(((sp_ended_at - ${sp_began:-$sp_ended_at}) * 10))" "$sp_receipt"
}

# sp_renew_lease HUNDREDTHS: the current run's caller will be heard from again within that time.
sp_renew_lease() {
  sp_clock
  sp_with_room sp_overwrite "$sp_log.heard" $((sp_now + $1))
}

# sp_op_keep_alive JOB LEASE
sp_op_keep_alive() {
  sp_find_job "$1" 0 && sp_renew_lease "$2"
}
