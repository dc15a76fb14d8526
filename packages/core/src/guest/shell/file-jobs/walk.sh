# Going through a folder. `find` is not on every image.

# sp_enter_folder PATH: sets sp_path.
sp_enter_folder() {
  sp_resolve_path "$1"
  [ -e "$sp_path" ] || stat -L "$sp_path" >/dev/null || exit
  [ -d "$sp_path" ] || sp_abort ENOTDIR
  [ -r "$sp_path" ] || sp_abort EACCES
  cd -P "$sp_path" 2>/dev/null || sp_abort EACCES
}

# sp_walk VISIT DEPTH EXCLUSION...: calls VISIT with batches of what is in the current folder, each folder before its
# entries. An empty DEPTH is no limit.
sp_walk() {
  local visit="$1" deepest="$2" batch='' batched=0
  shift 2
  sp_walk_folder . 1 "$@"
  sp_visit_batch
}

# sp_walk_folder FOLDER DEPTH EXCLUSION...: a step of sp_walk. A folder that has vanished is empty.
sp_walk_folder() {
  local folder="$1" depth="$2" entry
  shift 2
  # `ls` tells a folder that is denied from one that comes and goes.
  if [ ! -r "$folder" ] || [ ! -x "$folder" ]; then
    ! sp_contains "$(ls "$folder/." 2>&1)" 'Permission denied' || sp_abort "$folder: EACCES"
  fi
  for entry in "$folder"/* "$folder"/.[!.]* "$folder"/..?*; do
    if ! sp_exists "$entry" || sp_is_excluded "$entry" "$depth" "$@"; then continue; fi
    sp_add_to_batch "$entry"
    if [ "$depth" != "$deepest" ] && sp_is_real_folder "$entry"; then sp_walk_folder "$entry" $((depth + 1)) "$@"; fi
  done
}

# sp_is_excluded ENTRY DEPTH EXCLUSION...: an exclusion is "0/NAME", or "DEPTH/./PATH". With the depth fixed, a `*`
# has no slash left to match.
sp_is_excluded() {
  [ $# -gt 2 ] || return
  local name="0/${1##*/}" path="$2/$1" exclusion
  shift 2
  for exclusion; do
    # shellcheck disable=SC2254 # It is a pattern.
    case $name in $exclusion) return 0 ;; esac
    # shellcheck disable=SC2254
    case $path in $exclusion) return 0 ;; esac
  done
  return 1
}
