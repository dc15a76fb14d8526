# Reading a job's output and ending.
#
# A plan is: WAIT UNTIL LEASE PAGE NEWEST OUT_OFFSET ERR_OFFSET OUT_SEEN ERR_SEEN. Times are in hundredths of a second.
# SEEN is past OFFSET where the reader has had the start of a character, and waits for the rest.

# sp_op_poll JOB SEAL PLAN...
sp_op_poll() {
  sp_find_job "$1" "$2" || return
  shift 2
  if sp_read_run; then sp_send_page "$@"; else sp_with_bell sp_send_page "$@"; fi
}

sp_send_page() {
  if ! sp_read_run; then
    [ "$1" = 0 ] || sp_wait_for_news "$@"
    sp_read_run || sp_renew_lease "$3"
  fi
  sp_room=$4
  # Errors go first, with up to half of the page, so that a flood of output cannot hold them back.
  sp_send_stream err "$7" "$5" "$sp_err_size" $((sp_room / 2))
  sp_send_stream out "$6" "$5" "$sp_out_size" "$sp_room"
  [ -z "$sp_complete" ] || sp_send_ending
}

sp_wait_for_news() {
  sp_renew_lease $(($1 + $3))
  sp_wait_until "$1" sp_round_has_news "$2" "$8" "$9"
}

sp_round_has_news() {
  if [ "$1" = end ]; then
    sp_read_run
  else
    sp_begin_round "$sp_state/spool/looked.$sp_caller"
    sp_has_news "$@"
  fi
}

# sp_has_news UNTIL OUT_SEEN ERR_SEEN
sp_has_news() {
  sp_may_have_changed "$sp_log" && sp_read_run && return
  [ "$1" = output ] && { sp_has_grown out "$2" || sp_has_grown err "$3"; }
}

sp_has_grown() {
  sp_read_segments "$1"
  sp_may_have_changed "$sp_log.$1.${sp_segments##* }" && sp_measure "$1" && [ "$sp_size" -gt "$2" ]
}

sp_read_segments() {
  sp_segments=0
  [ ! -s "$sp_log.$1.segments" ] || read -r sp_segments <"$sp_log.$1.segments"
}

# sp_measure STREAM: sets sp_size to all that it has carried so far.
sp_measure() {
  sp_read_segments "$1"
  sp_size=${sp_segments##* }
  [ ! -s "$sp_log.$1.$sp_size" ] || sp_size=$((sp_size + $(wc -c <"$sp_log.$1.$sp_size") + 0))
}

# sp_send_stream STREAM OFFSET NEWEST FINAL_SIZE LIMIT: sends what it still has from the offset on, up to any gap.
sp_send_stream() {
  local from="$2" size="$4" limit="$5" start end length begun=''
  [ -n "$size" ] || { sp_measure "$1" && size=$sp_size; }
  [ $((size - $3)) -le "$from" ] || from=$((size - $3))
  sp_read_segments "$1"
  if [ -n "$sp_released" ] || [ "$from" -ge "$size" ]; then sp_segments=''; fi
  for start in $sp_segments; do
    # A character may lie across two segments, so a page goes on into the next.
    if [ -n "$begun" ] && [ "$start" != "$from" ]; then return; fi
    [ -s "$sp_log.$1.$start" ] || continue
    end=$size
    [ "$sp_segments $from" = "0 0" ] || end=$((start + $(wc -c <"$sp_log.$1.$start") + 0))
    [ "$end" -le "$size" ] || end=$size
    [ "$from" -ge "$start" ] || from=$start
    [ "$from" -lt "$end" ] || continue
    length=$((end - from < limit ? end - from : limit))
    sp_room=$((sp_room - length)) limit=$((limit - length))
    [ -n "$begun" ] || sp_queue_frame "$1" "$from" "$size"
    if [ "$sp_complete$sp_held_open $length" = "1 $size" ] && sp_send_short "$sp_log.$1.0" "$size"; then return; fi
    sp_send_range "$sp_log.$1.$start" $((from - start)) "$length" || return
    from=$((from + length)) begun=1
    [ "$limit" -gt 0 ] || return
  done
  [ -n "$begun" ] || sp_queue_frame "$1" "$size" "$size"
}

# sp_send_short FILE SIZE: saves a fork on short text. `read` drops NUL, which the length then gives away.
sp_send_short() {
  local line text=''
  [ "$2" -le 512 ] || return
  while IFS='' read -r line; do text="$text$line
"; done <"$1"
  text=$text$line
  [ "${#text}" = "$2" ] || return
  case $text in
  *\\*) sp_flush && printf %s "$text" ;;
  *) sp_unsent=$sp_unsent$text ;;
  esac
}

# sp_renew_lease HUNDREDTHS. Written in place, since truncating a file makes some file systems flush it.
sp_renew_lease() {
  sp_clock
  echo "$((sp_now + $1))" 1<>"$sp_log.heard"
}

# sp_op_keep_alive JOB LEASE
sp_op_keep_alive() {
  sp_find_job "$1" 0 && sp_renew_lease "$2"
}
