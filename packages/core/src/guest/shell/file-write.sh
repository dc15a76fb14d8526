# Changing files. Each of these runs as a job, in a process of its own.

sp_abort() {
  echo "$1" >&2
  exit 1
}

sp_exists() {
  [ -e "$1" ] || [ -L "$1" ]
}

sp_make_folder() {
  [ -d "${1:-/}" ] || mkdir -p "$1" || exit
}

# sp_file_write PATH MODE
sp_file_write() {
  sp_resolve_path "$1"
  sp_replace "$sp_path" "$2" sp_payload
}

# sp_replace PATH MODE SOURCE...: writes beside the file and renames, so that a reader sees the old or the new.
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
    # shellcheck disable=SC3067 # dash, busybox and bash all have -O.
    [ ! -O "$sp_path" ] || owner=''
  fi
  sp_make_folder "${sp_path%/*}"
  draft=${sp_path%/*}/.sandport-$sp_run
  if "$@" >"$draft"; then
    [ -z "$owner" ] || chown "${owner% *}" "$draft" 2>/dev/null
    { [ -z "$mode" ] || chmod "$mode" "$draft"; } && mv -f "$draft" "$sp_path" && return
  fi
  rm -f "$draft" 2>/dev/null
  exit 1
}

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

# A rename cannot replace a mounted file.
sp_is_mounted() {
  local point _
  while read -r _ _ _ _ point _; do
    case $point in *\\*) point=$(printf %b "$point") ;; esac
    # shellcheck disable=SC3013 # dash, busybox and bash all have -ef.
    [ ! "$point" -ef "$1" ] || return 0
  done </proc/self/mountinfo
  return 1
} 2>/dev/null

# sp_file_write_many FOLDER...: the payload is an archive that holds the files of the Nth folder under N/.
sp_file_write_many() {
  local folder index=0
  sp_unpacked=$sp_state/spool/$sp_run.files sp_drafts=''
  trap 'rm -rf "$sp_unpacked" ${sp_drafts:+"$sp_drafts"} 2>/dev/null' EXIT
  mkdir "$sp_unpacked" && sp_payload | tar -xomf - -C "$sp_unpacked" || exit
  for folder; do
    sp_resolve_path "$folder"
    sp_place_files "$sp_unpacked/$index" "${sp_path%/}"
    index=$((index + 1))
  done
}

# sp_place_files FROM TO. New files need no care beyond a rename within their folder, so they all share three forks.
sp_place_files() {
  local from="$1" to="$2" file
  set --
  for file in "$from"/* "$from"/.[!.]* "$from"/..?*; do
    [ -e "$file" ] || continue
    if sp_exists "$to/${file##*/}"; then
      sp_replace "$to/${file##*/}" '' cat "$file"
    else
      set -- "$@" "./${file##*/}"
    fi
  done
  [ $# -gt 0 ] || return 0
  sp_make_folder "$to"
  sp_drafts=$to/.sandport-$sp_run
  mv "$from" "$sp_drafts" && cd "$sp_drafts" && mv -f "$@" "$to/" && cd / && rm -rf "$sp_drafts" || exit
}

# sp_file_unpack PATH MODE: the mode is for a folder that is new.
sp_file_unpack() {
  local mode="$2"
  sp_resolve_path "$1"
  [ ! -d "$sp_path" ] || mode=''
  sp_make_folder "$sp_path"
  sp_payload | tar -xopf - -C "$sp_path" || exit
  [ -z "$mode" ] || chmod "$mode" "$sp_path"
}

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
  elif [ -d "$sp_path" ] && [ ! -L "$sp_path" ]; then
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
  if [ -d "$from" ] && [ ! -L "$from" ]; then
    [ -d "$sp_path" ] || ! sp_exists "$sp_path" || sp_abort ENOTDIR
  else
    [ ! -d "$sp_path" ] || [ -L "$sp_path" ] || sp_abort EISDIR
  fi
  sp_make_folder "${sp_path%/*}"
  mv -fT "$from" "$sp_path"
}
