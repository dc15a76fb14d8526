# A run that has ended is archived: its log becomes one line in `endings`. Short output moves into a pack that many runs
# share, so that it takes its bytes and no more. Long output stays where it is, until the budget needs the room.
#
# These functions share `pack`, `pack_size` and `trashed`, the last log to go, and set the cleaner's `kept_output`.

sp_short_output_bytes=16384
sp_pack_bytes=262144
# How long a file job's caller is given to release it.
sp_file_job_lease=12000

sp_archive_runs() {
  local file pack='' pack_size='' trashed=''
  for file in runs/[0-9]*; do
    case $file in
    *[*]) ;;
    *.*) if [ "${file%%.*}" = "$trashed" ] || [ ! -e "${file%%.*}" ]; then sp_trash "$file"; fi ;;
    *)
      sp_use_run "${file#*/}"
      sp_read_run
      sp_archive_run
      ;;
    esac
  done
}

# The log goes first, so that a reader who misses a segment can tell that it has moved.
sp_archive_run() {
  if [ -n "$sp_killing" ]; then
    return
  elif [ -n "$sp_archived" ]; then
    sp_trash_run "$sp_released"
  elif [ -z "$sp_leader" ]; then
    ! sp_is_unused_run || sp_trash_run 1
  elif [ -n "$sp_complete" ] && ! sp_awaits_release; then
    # A write whose reply was lost is looked up there.
    [ -n "$sp_released" ] || [ ! -e "$sp_log.writes" ] || { mv -f "$sp_log.writes" output/ && kept_output=1; }
    [ -n "$sp_released" ] || sp_pack_output
    [ -z "$sp_broken" ] || sp_status=lost
    sp_append "endings/${sp_run%??}" sp_ending "$sp_run" "$sp_status" "$sp_exit_code" "${sp_began:-$sp_ended_at}" \
      "$sp_ended_at" "$sp_receipt" "$sp_out_size" "$sp_err_size" "$sp_pack" "$sp_packed_at" || return
    sp_trash_run "$sp_released"
    sp_trash "spool/$sp_spec"
  fi
}

# sp_trash_run WITH_OUTPUT: its other files follow the log in the listing. A glob for each run would make a cleaner that
# has fallen behind ever slower.
sp_trash_run() {
  trashed=runs/$sp_run
  sp_trash "$trashed"
  [ -n "$1" ] || return 0
  if [ -n "$sp_scattered" ]; then
    sp_trash "output/$sp_run".out.* "output/$sp_run".err.*
  else
    sp_trash "output/$sp_run.out.$sp_first_segment" "output/$sp_run.err.$sp_first_segment"
  fi
}

# Its worker ended before a job came.
sp_is_unused_run() {
  [ -n "$sp_status$sp_out_size$sp_err_size" ] || { [ -n "$sp_out_pump" ] && ! sp_lives "$sp_out_pump"; }
}

# A caller that waits for its job releases it with its next call, which saves packing the output.
sp_awaits_release() {
  [ "$sp_kind" != file ] || sp_lease=$sp_file_job_lease
  [ -z "$sp_released" ] && [ "$sp_lease" != 0 ] && ! sp_caller_is_silent $((sp_ended_at + sp_lease))
}

# Sets sp_pack and sp_packed_at if it could pack the output, and sp_released if the segments are then not needed.
sp_pack_output() {
  local bytes=$((sp_out_size + sp_err_size))
  if [ "$bytes" = 0 ]; then
    sp_released=1
    return
  fi
  kept_output=1
  [ -z "$sp_scattered" ] && [ "$bytes" -le "$sp_short_output_bytes" ] && sp_open_pack || return
  if cat "output/$sp_run.out.$sp_first_segment" "output/$sp_run.err.$sp_first_segment" >>"output/$pack"; then
    sp_pack=$pack sp_packed_at=$pack_size sp_released=1 pack_size=$((pack_size + bytes + 2))
  else
    pack_size=''
  fi
}

# Each pack has a name that no other has had.
sp_open_pack() {
  if [ -z "$pack_size" ]; then
    read -r pack <open-pack && pack_size=$(wc -c <"output/$pack") || pack_size=$sp_pack_bytes
  fi
  [ "$pack_size" -ge "$sp_pack_bytes" ] || return 0
  pack=pack.$sp_run pack_size=''
  [ ! -e "output/$pack" ] && sp_overwrite open-pack "$pack" && pack_size=0
}
