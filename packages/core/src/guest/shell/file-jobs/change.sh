# Making, removing and renaming.

# sp_file_mkdir PATH
sp_file_mkdir() {
  sp_resolve_path "$1"
  sp_make_folder "$sp_path"
}

# sp_file_remove PATH RECURSIVE
sp_file_remove() {
  sp_resolve_path "$1"
  sp_exists "$sp_path" || stat "$sp_path" >/dev/null || exit
  if [ "$2" = 1 ]; then
    rm -rf "$sp_path"
  elif sp_is_real_folder "$sp_path"; then
    rmdir "$sp_path"
  else
    rm -f "$sp_path"
  fi
}

# sp_file_rename FROM TO
sp_file_rename() {
  local from
  sp_resolve_path "$1"
  from=$sp_path
  sp_exists "$from" || stat "$from" >/dev/null || exit
  sp_resolve_path "$2"
  [ "$from" != "$sp_path" ] || return 0
  if sp_is_real_folder "$from"; then
    [ -d "$sp_path" ] || ! sp_exists "$sp_path" || sp_abort ENOTDIR
  else
    ! sp_is_real_folder "$sp_path" || sp_abort EISDIR
  fi
  case $sp_path in "$from"/*..*) ;; "$from"/*) [ -L "$from" ] || sp_abort EINVAL ;; esac
  # Between two file systems, mv would find this out only after it had made the copy.
  sp_need_writable "${from%/*}"
  sp_make_folder "${sp_path%/*}"
  mv -fT "$from" "$sp_path"
}
