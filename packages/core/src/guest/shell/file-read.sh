# Looking at files. A failure is reported as an errno, or as the tool's own message for the client to classify.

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

sp_send_version() {
  local version
  if version=$(LC_ALL=C stat -L -c '%s %i %y %z' "$sp_path" 2>&1); then
    sp_frame version "$version"
  else
    sp_fail "$version"
    return 1
  fi
}

# sp_file_list PATH RECURSIVE: prints the folder, then its entries. Each ends in "//", which no name can hold.
sp_file_list() {
  sp_enter_folder "$1"
  printf '%s\0' "$sp_path"
  sp_batch='' sp_batched=0
  sp_list_folder . "$2"
  sp_stat_batch
}

sp_enter_folder() {
  sp_resolve_path "$1"
  [ -e "$sp_path" ] || stat -L "$sp_path" >/dev/null || exit
  [ -d "$sp_path" ] || sp_abort ENOTDIR
  [ -r "$sp_path" ] || sp_abort EACCES
  cd -P "$sp_path" 2>/dev/null || sp_abort EACCES
}

sp_list_folder() {
  local entry
  if [ ! -r "$1" ] || [ ! -x "$1" ]; then sp_abort EACCES; fi
  for entry in "$1"/* "$1"/.[!.]* "$1"/..?*; do
    sp_exists "$entry" || continue
    sp_batched=$((sp_batched + 1))
    eval "sp_entry_$sp_batched=\$entry"
    sp_batch="$sp_batch \"\$sp_entry_$sp_batched\""
    [ "$sp_batched" -lt 400 ] || sp_stat_batch
    if [ "$2" = 1 ] && [ -d "$entry" ] && [ ! -L "$entry" ]; then sp_list_folder "$entry" 1; fi
  done
}

# An entry that has vanished in the meantime is left out.
sp_stat_batch() {
  [ "$sp_batched" = 0 ] || eval "stat -c '$sp_stat_format %n//' $sp_batch" 2>/dev/null || [ $? = 1 ] || sp_abort EIO
  sp_batch='' sp_batched=0
}

# sp_file_pack PATH NAME: prints where the archive is.
sp_file_pack() {
  sp_enter_folder "$1"
  tar -cf "$sp_state/spool/$2.tar" . && printf %s "$sp_state/spool/$2.tar"
}
