# Copies one of a command's streams from its pipe to disk. A plain file would not do as the stream itself, because
# `echo x >/dev/stderr` truncates it. The bytes go into segments named for their offset, and the oldest are dropped.

sp_segment_bytes=16777216
sp_kept_bytes=268435456

# sp_pump STREAM
sp_pump() {
  local stream="$1" start=0 size=0 failures=0
  trap '' TERM HUP
  sp_inspect self
  sp_record pump "$stream" "$sp_process"
  set -- 0
  until sp_copy "$sp_log.$stream" "$start"; do
    # With the output released, or the disk full for good, the rest is only counted.
    if [ ! -e "$sp_log.$stream.$start" ] || [ "$failures" -ge 8 ]; then
      size=$((size + $(wc -c) + 1))
      break
    elif [ -n "$sp_copy_failed" ]; then
      # Most likely the disk is full. Readers are told of the loss by a gap.
      sp_spend_reserve
      size=$((size + 1)) failures=$((failures + 1))
    elif [ "$size" -lt "$sp_segment_bytes" ]; then
      continue
    fi
    start=$((start + size)) size=0
    true >>"$sp_log.$stream.$start"
    set -- "$@" "$start"
    while [ $# -gt 1 ] && [ $((start - $2)) -ge "$sp_kept_bytes" ]; do
      rm -f "$sp_log.$stream.$1"
      shift
    done
    echo "$*" >"$sp_log.$stream.next" && mv -f "$sp_log.$stream.next" "$sp_log.$stream.segments"
  done
  sp_record closed "$stream" "$((start + size))"
  sp_ring_if_ended
}

# sp_copy PREFIX START: copies up to 512 reads, adds to the caller's `size`, and succeeds at the end of the stream.
# dd is the one tool everywhere that writes what it reads at once and can also stop.
sp_copy() {
  local first second _ reads='' bytes='' label='' position=0
  sp_copy_failed=''
  {
    LC_ALL=C dd bs=65536 count=512 <&5 >&6 &
    echo "$! copier" >&2
    wait "$!" || sp_copy_failed=1
    read -r label position </proc/self/fdinfo/6
  } 5<&0 6>>"$1.$2" 2>"$1.copy"
  while read -r first second _; do
    case $second in
    records) reads=$((${first%+*} + ${first#*+})) ;;
    byte | bytes) bytes=$first ;;
    esac
  done <"$1.copy"
  if [ -n "$bytes" ]; then
    size=$((size + bytes))
  elif [ "$label" = pos: ] && [ "$position" != 0 ]; then
    size=$position
  elif [ -s "$1.$2" ]; then
    size=$(($(wc -c <"$1.$2")))
  fi
  [ -n "$reads" ] || sp_copy_failed=1
  [ -z "$sp_copy_failed" ] && [ "$reads" -lt 512 ]
}

# sp_close_if_drained STREAM PUMP. The command has ended but a process that it left holds the pipe open. All that the
# command wrote is on disk once the copier is found waiting for more, or has copied more than a pipe can hold.
sp_close_if_drained() {
  local copier='' first second _ before
  if [ -z "$2" ]; then
    # The pump has yet to start, or could not.
    [ $((sp_now - sp_ended_at)) -gt 2000 ] || return
    sp_record broken
  elif ! sp_lives "$2"; then
    sp_read_run
    eval "[ -n \"\$sp_$1_size\" ]" && return
    sp_record broken
  else
    while read -r first second _; do [ "$second" != copier ] || copier=$first; done <"$sp_log.$1.copy"
    eval "before=\$sp_undrained_$1_$sp_run"
    if [ -z "$before" ] || ! sp_inspect "$copier" || [ "$sp_run_state" != S ]; then
      sp_measure "$1"
      eval "sp_undrained_$1_$sp_run=${before:-$sp_size}"
      [ $((sp_size - ${before:-$sp_size})) -gt 1048576 ] || return
    fi
  fi
  unset "sp_undrained_$1_$sp_run"
  sp_measure "$1"
  sp_record closed "$1" "$sp_size" held
}
