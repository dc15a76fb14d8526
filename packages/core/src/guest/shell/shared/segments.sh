# A stream lies on disk in segments, output/RUN.STREAM.NUMBER, so that its oldest part can be dropped. NUMBER is
# sp_origin plus the offset at which the segment starts, and so a glob gives them in order.
#
# The first segment starts at -1, with a newline that is not part of the stream. That gives it a block before the
# command starts, so a command that fills the disk can still say so.

sp_origin=1000000000000001
sp_first_segment=1000000000000000

# sp_find_last_segment STREAM: sets sp_segment, for the current run.
sp_find_last_segment() {
  for sp_segment in "$sp_output.$1".*; do :; done
  [ -e "$sp_segment" ]
}

# sp_measure_segment FILE: sets sp_size to the offset in the stream at which it ends. Linux tells how far a pump has
# written, which saves a fork.
sp_measure_segment() {
  local pump="$sp_out_pump" label='' bytes=0
  case $1 in *.err.*) pump=$sp_err_pump ;; esac
  [ -z "$pump" ] || read -r label bytes <"/proc/${pump%:*}/fdinfo/1"
  if [ "$label" != pos: ] || [ "$bytes" = 0 ] || ! sp_holds_open "${pump%:*}" 1 "$1"; then bytes=$(wc -c <"$1"); fi
  sp_size=$((${1##*.} - sp_origin + ${bytes:-0}))
  [ "$sp_size" -ge 0 ] || sp_size=0
}

# sp_measure STREAM: sets sp_size to all that it has carried so far, and sp_segment to its last segment.
sp_measure() {
  sp_size=0
  ! sp_find_last_segment "$1" || sp_measure_segment "$sp_segment"
}
