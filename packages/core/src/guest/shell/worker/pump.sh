# A pump copies one of a command's streams from its pipe into segments. A plain file would not do as the stream itself,
# because `echo x >/dev/stderr` truncates it.
#
# Its functions share `stream`; `segment`, the file on its standard output; `start`, that file's offset in the stream;
# `size`, the bytes since then; and `failures`, the copies in a row that failed.

sp_kept_bytes=268435456

# sp_run_pump STREAM: ends with the worker, which is the only lasting writer of its inbox.
sp_run_pump() {
  local stream="$1" pump run
  trap '' TERM HUP
  exec 8<"$inbox.$stream.pump" 5>&- 6>&- 7>&-
  sp_trace_as pump
  sp_inspect self
  pump=$sp_process
  while read -r run <&8; do
    sp_use_run "$run"
    sp_record pump "$stream" "$pump"
    sp_pump <"$inbox.$stream"
    sp_tell_worker "$worker" drained
  done
}

sp_pump() {
  local segment start=-1 size=1 failures=0 shape=single
  if ! sp_open_segment || ! sp_with_room echo; then
    start=0 size=0 shape=several
    sp_open_segment
  fi
  until sp_copy; do
    if [ -n "$segment" ] && [ ! -e "$segment" ]; then
      # The output has been dropped, so the rest is only counted.
      size=$((size + $(wc -c))) shape=several
      break
    fi
    [ "$failures" != 0 ] || [ "$size" -ge "$sp_segment_bytes" ] || continue
    sp_close_segment
    [ "$failures" = 0 ] || sp_skip_lost_bytes
    start=$((start + size)) size=0 shape=several
    sp_drop_old_segments
    sp_open_segment
  done
  sp_close_segment
  sp_record closed "$stream" $((start + size)) "$shape"
}

sp_open_segment() {
  segment=$sp_output.$stream.$((sp_origin + start))
  sp_with_room sp_redirect_output "$segment" && return
  segment=''
  sp_close_segment
  return 1
}

sp_redirect_output() {
  command exec >>"$1"
}

# Writes fail from here on, instead of vanishing.
sp_close_segment() {
  exec 1</dev/null
}

# Copies at most a segment's worth, and succeeds at the end of the stream. dd is the one tool everywhere that writes
# what it reads at once and can also stop. Its report goes through the pump's inbox, which a full disk cannot block.
sp_copy() {
  local most=$((sp_segment_bytes / 65536)) reads='' failed='' first second label='' position=0 _
  LC_ALL=C dd bs=65536 count="$most" ${sp_dd_counts_bytes:+status=noxfer} 2>"$inbox.$stream.pump" || failed=1
  echo copied >"$inbox.$stream.pump"
  while read -r first second _ <&8 && [ "$first" != copied ]; do
    [ -n "$reads" ] || [ "$second" != records ] || reads=$((${first%+*} + ${first#*+}))
  done
  if [ "$reads" != 0 ] && [ -n "$segment" ]; then
    read -r label position </proc/self/fdinfo/1
    [ "$label" = pos: ] && [ "$position" != 0 ] || position=$(wc -c <"$segment")
    size=$((${position:-$size}))
  fi
  if [ -n "$failed" ] || [ -z "$reads" ]; then failures=$((failures + 1)); else failures=0; fi
  [ "$failures" = 0 ] && [ "$reads" -lt "$most" ]
}

# Most likely the disk is full. dd has lost what it held, and a gap of one byte tells readers so. While the disk stays
# full, ever more is skipped between tries, so that the command is not held up.
sp_skip_lost_bytes() {
  size=$((size + 1))
  [ -s "$segment" ] || rm -f "$segment"
  if [ "$failures" -le 2 ]; then
    sp_spend_spare
  else
    size=$((size + $(dd bs=65536 count=$((failures - 3)) | wc -c)))
  fi
}

# What a paced job's reader has not had stays, and the command waits until that is little.
sp_drop_old_segments() {
  local keep_from=$((start - sp_kept_bytes)) file older=''
  sp_read_run
  while [ "$sp_paced" = 1 ] && [ -z "$sp_status$sp_released" ]; do
    sp_find_reader
    [ "$keep_from" -lt $((start - sp_segment_bytes)) ] || break
    sleep 0.05
    sp_read_run
  done
  set --
  for file in "$sp_output.$stream".*; do
    [ -z "$older" ] || [ $((${file##*.} - sp_origin)) -gt "$keep_from" ] || set -- "$@" "$older"
    older=$file
  done
  [ $# = 0 ] || rm -f "$@"
  sp_enforce_budget
}

# Sets the caller's `keep_from` to how far the paced reader has come.
sp_find_reader() {
  local out='' err=''
  read -r out err <"$sp_log.read"
  if [ "$stream" = out ]; then keep_from=${out:-0}; else keep_from=${err:-0}; fi
}
