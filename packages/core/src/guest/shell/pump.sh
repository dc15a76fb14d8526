# Copies one of a command's streams from its pipe to disk. A plain file would not do as the stream itself, because
# `echo x >/dev/stderr` truncates it. The bytes go into segments named for their offset, and the oldest are dropped.

sp_segment_bytes=16777216
sp_kept_bytes=268435456

# sp_pump STREAM
sp_pump() {
  local stream="$1" start=0 size=0 failures=0
  sp_record pump "$stream" "$sp_pump_process"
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
}

# sp_copy PREFIX START: copies up to 512 reads, updates the caller's `size`, and succeeds at the end of the stream.
# dd is the one tool everywhere that writes what it reads at once and can also stop.
sp_copy() {
  local first second _ reads='' label='' position=0
  sp_copy_failed=''
  {
    LC_ALL=C dd bs=65536 count=512 ${sp_dd_counts_bytes:+status=noxfer} 2>"$1.copy" || sp_copy_failed=1
    # GNU's dd may first warn of a partial read.
    while [ -z "$reads" ] && read -r first second _; do
      [ "$second" != records ] || reads=$((${first%+*} + ${first#*+}))
    done <"$1.copy"
    [ "$reads" = 0 ] || read -r label position </proc/self/fdinfo/1
  } >>"$1.$2"
  if [ "$label" = pos: ] && [ "$position" != 0 ]; then
    size=$position
  elif [ "$reads" != 0 ] && [ -s "$1.$2" ]; then
    size=$(($(wc -c <"$1.$2")))
  fi
  [ -n "$reads" ] || sp_copy_failed=1
  [ -z "$sp_copy_failed" ] && [ "$reads" -lt 512 ]
}
