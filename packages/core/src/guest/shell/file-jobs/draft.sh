# Unpacking an archive of any size, over many jobs. They fill a draft on the folder's own file system, and the last one
# renames its entries into place. The client has checked that no entry leads out of the draft.

# sp_file_open_draft PATH NAME: prints where the draft is: in the folder, or else in its nearest parent that exists.
sp_file_open_draft() {
  local folder
  sp_resolve_path "$1"
  folder=$sp_path
  until sp_exists "${folder:-/}"; do folder=${folder%/*}; done
  mkdir "$folder/.sandport-$2" && printf %s "$folder/.sandport-$2"
}

# sp_file_add_to_draft DRAFT: the payload is a tar.
sp_file_add_to_draft() {
  sp_unpack_payload "$1" p
}

# sp_file_fill_draft DRAFT NAME BLOCK_BYTES ENDING (FIRST COUNT)...: the payload is runs of blocks for a file that is
# there. NAME is in printf's escapes. With the last of them, ENDING is the file's "SIZE MODE TIME".
sp_file_fill_draft() {
  local file bytes="$3" ending="$4"
  file=$(printf '%s/%b.' "$1" "$2")
  file=${file%.}
  shift 4
  [ -f "$file" ] || sp_abort ENOENT
  sp_payload | while [ $# -gt 0 ]; do
    dd of="$file" bs="$bytes" seek="$1" count="$2" iflag=fullblock conv=notrunc status=none || exit
    shift 2
  done || exit
  [ -n "$ending" ] || return 0
  # shellcheck disable=SC2086 # A list of plain words.
  set -- $ending
  dd of="$file" bs=1 seek="$1" count=0 status=none </dev/null && touch -d "@$3" "$file" && chmod "$2" "$file"
}

# sp_file_merge_draft DRAFT PATH MODE: the mode is for a folder that is new. Any payload is a tar of the folders alone,
# with their modes and times. Sets sp_draft.
sp_file_merge_draft() {
  local mode="$3"
  sp_draft=$1
  trap 'rm -rf "$sp_draft"' EXIT
  [ -d "$sp_draft" ] || sp_abort ENOENT
  sp_resolve_path "$2"
  [ ! -d "$sp_path" ] || mode=''
  sp_make_folder "$sp_path"
  sp_merge "$sp_draft" "$sp_path" sp_check_move
  sp_merge "$sp_draft" "$sp_path" sp_plan_move
  [ -z "$sp_inline$sp_staged" ] || sp_unpack_payload "$sp_path" p
  [ -z "$mode" ] || chmod "$mode" "$sp_path"
}

# sp_merge FROM TO STEP: calls STEP with each entry that is to be moved and its new name. It goes into the folders
# that both have, and never through a link.
sp_merge() {
  local to="$2" visit=sp_move_files batch='' batched=0 entry target
  for entry in "$1"/* "$1"/.[!.]* "$1"/..?*; do
    sp_exists "$entry" || continue
    target=$to/${entry##*/}
    if sp_is_real_folder "$target" && sp_is_real_folder "$entry"; then
      sp_merge "$entry" "$target" "$3"
    else
      "$3" "$entry" "$target"
    fi
  done
  sp_visit_batch
}

# sp_check_move ENTRY TARGET: finds what would stop a merge half way.
sp_check_move() {
  ! sp_is_real_folder "$2" || sp_abort "$2: EISDIR"
  sp_need_writable "$to"
}

# sp_plan_move ENTRY TARGET: a folder cannot be renamed over a file or a link.
sp_plan_move() {
  if sp_is_real_folder "$1" && sp_exists "$2"; then rm -f "$2" || exit; fi
  sp_add_to_batch "$1"
}
