# Writing files, each whole or not at all.

# sp_file_write PATH MODE
sp_file_write() {
  sp_resolve_path "$1"
  sp_replace "$sp_path" "$2" sp_payload
}

# sp_replace PATH MODE SOURCE...: writes beside the file and renames, so that a reader sees the old or the new. Sets
# sp_path.
sp_replace() {
  local mode="$2" owner='' draft
  sp_follow_links "$1"
  shift 2
  if [ -e "$sp_path" ]; then
    [ ! -d "$sp_path" ] || sp_abort EISDIR
    [ -f "$sp_path" ] || [ -c "$sp_path" ] || sp_abort EINVAL
    if [ -c "$sp_path" ] || sp_is_mounted "$sp_path"; then
      "$@" >"$sp_path" || exit
      return
    fi
    # Opening it gives the true reason, which may be a read-only file system.
    [ -w "$sp_path" ] || true >>"$sp_path" || exit
    owner=$(stat -c '%u:%g %a' "$sp_path") || exit
    mode=${mode:-${owner#* }}
    [ ! -O "$sp_path" ] || owner=''
  fi
  sp_make_folder "${sp_path%/*}"
  draft=${sp_path%/*}/.sandport-$sp_run
  if { [ "$1${sp_movable-}" = sp_payload1 ] && sp_move_payload "$draft"; } || "$@" >"$draft"; then
    [ -z "$owner" ] || chown "${owner% *}" "$draft" 2>/dev/null
    { [ -z "$mode" ] || chmod "$mode" "$draft"; } && mv -f "$draft" "$sp_path" && return
  fi
  rm -f "$draft" 2>/dev/null
  exit 1
}

# sp_move_payload DRAFT: fails where it has to be copied instead. sp_movable says that it is one file, which nobody is
# still writing. That must be on the draft's file system, and have the group and mode that a new file gets there.
sp_move_payload() {
  local staged="$sp_state/spool/$sp_staged.0" facts
  true >"$1" && facts=$(stat -c '%d %g %a' "$1" "$staged") &&
    [ "${facts%"$sp_newline"*}" = "${facts#*"$sp_newline"}" ] && rm "$1" && mv "$staged" "$1"
} 2>/dev/null

# sp_follow_links PATH: sets sp_path to where a write would land, whether or not anything is there.
sp_follow_links() {
  local hops=0 target
  sp_path=$1
  while [ -L "$sp_path" ]; do
    [ $((hops += 1)) -le 40 ] || sp_abort ELOOP
    target=$(readlink "$sp_path" && echo .) || exit
    target=${target%??}
    case $target in /*) sp_path=$target ;; *) sp_path=${sp_path%/*}/$target ;; esac
  done
  case $sp_path in */ | */. | */..) sp_abort EISDIR ;; esac
}

# sp_is_mounted PATH: a rename cannot replace a mounted file.
sp_is_mounted() {
  sp_any_mount_point test "$1" -ef
}

# sp_any_mount_point COMMAND...: whether it succeeds with any mount point as its last argument.
sp_any_mount_point() {
  local point _
  while read -r _ _ _ _ point _; do
    case $point in *\\*) point=$(printf %b "$point") ;; esac
    ! "$@" "$point" || return 0
  done </proc/self/mountinfo
  return 1
} 2>/dev/null

# sp_file_set_environment: for an environment too long to travel with init.
sp_file_set_environment() {
  sp_payload >>"$sp_state/environment"
}
