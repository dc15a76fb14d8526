# Looking at files, and staging bytes for a job. A failure is reported as an errno, or as the tool's own message for the client to classify.

sp_stat_format='%f %s %Y %y'

# sp_op_stat PATH
sp_op_stat() {
  local facts
  sp_resolve_path "$1"
  if facts=$(LC_ALL=C stat -L -c "$sp_stat_format" "$sp_path" 2>&1); then
    sp_frame stat "$facts"
    printf %s "$sp_path"
  else
    sp_fail "$facts"
  fi
}

# sp_op_read PATH OFFSET LENGTH first|later. The file's version is taken before the first page and after each later
# one: if they all agree, it did not change in between.
sp_op_read() {
  sp_resolve_path "$1"
  [ "$4" != first ] || sp_send_version || return
  if [ -d "$sp_path" ]; then
    sp_fail EISDIR
  elif [ -e "$sp_path" ] && [ ! -f "$sp_path" ]; then
    sp_fail EINVAL
  elif [ -e "$sp_path" ] && [ ! -r "$sp_path" ]; then
    sp_fail EACCES
  else
    sp_frame data
    sp_send_range "$sp_path" "$2" "$3" || sp_fail EIO
    [ "$4" = first ] || sp_send_version
  fi
}

# sp_send_version: of the file at sp_path.
sp_send_version() {
  local version
  if version=$(LC_ALL=C stat -L -c '%s %i %y %z' "$sp_path" 2>&1); then
    sp_frame version "$version"
  else
    sp_fail "$version"
    return 1
  fi
}

# sp_op_checksum PATH OFFSET LENGTH: gzip is the one program that every image has for it.
sp_op_checksum() {
  sp_resolve_path "$1"
  sp_frame checksum
  { [ ! -f "$sp_path" ] || sp_send_range "$sp_path" "$2" "$3"; } | { gzip -1 || python3 -I -m gzip; } | tail -c 8
}

# sp_op_stage NAME SIZE: stores standard input, whole or not at all, so that it is safe to repeat.
sp_op_stage() {
  local problem
  sp_inspect self
  problem=$(LC_ALL=C sp_stage "$sp_state/spool/$1" "$2" "$sp_state/spool/staging.$sp_pid" 2>&1) || sp_fail "$problem"
}

# sp_stage FILE SIZE DRAFT
sp_stage() {
  cat >"$3" && [ $(($(wc -c <"$3"))) = "$2" ] && mv -f "$3" "$1" && return
  rm -f "$3"
  return 1
}

# sp_op_stage_at NAME OFFSET SIZE: stores that much of standard input in its place in one file, and reads no further.
# Only the first piece makes the file, so that one which was removed does not come back with holes. Sets sp_took.
sp_op_stage_at() {
  local file="$sp_state/spool/$1" report=ENOENT
  [ -n "$sp_dd_counts_bytes" ] || { sp_frame unknown && return; }
  if { [ "$2" = 0 ] || [ -e "$file" ]; } && report=$(LC_ALL=C dd of="$file" bs=262144 seek="$2" count="$3" \
    iflag=fullblock,count_bytes oflag=seek_bytes conv=notrunc 2>&1); then
    # shellcheck disable=SC2034 # The client asks the channel to look at it.
    case $report in *"$sp_newline$3 byte"*) sp_took=$sp_nonce ;; *) sp_frame unknown ;; esac
  else
    [ "$2" != 0 ] || rm -f "$file"
    sp_fail "$report"
  fi
}

# sp_op_discard NAME
sp_op_discard() {
  rm -f "$sp_state/spool/$1".*
}
