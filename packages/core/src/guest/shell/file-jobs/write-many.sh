# Writing many files with few forks. Each gets what sp_replace would give it.

# sp_file_write_many FOLDER...: the payload is an archive that holds the files of the Nth folder under N/. Sets
# sp_unpacked and sp_drafts.
sp_file_write_many() {
  local folder index=0 mounted='' unpacked_mode=''
  sp_unpacked=$sp_state/spool/$sp_run.files sp_drafts=''
  trap 'rm -rf "$sp_unpacked" ${sp_drafts:+"$sp_drafts"} 2>/dev/null' EXIT
  mkdir "$sp_unpacked" || exit
  sp_unpack_payload "$sp_unpacked" m
  sp_any_mount_point sp_note_mounted_file
  for folder; do
    sp_resolve_path "$folder"
    sp_place_files "$sp_unpacked/$index" "${sp_path%/}"
    index=$((index + 1))
  done
}

# sp_note_mounted_file PATH: adds a file's name to the caller's `mounted`, between slashes. It always fails.
sp_note_mounted_file() {
  [ ! -f "$1" ] || mounted="$mounted/${1##*/}/"
  return 1
}

# sp_place_files FROM TO: a file that is new, or replaces a plain one of our own, needs only a rename within its folder.
sp_place_files() {
  local from="$1" to="$2" file name plain='' replacing=''
  for file in "$from"/* "$from"/.[!.]* "$from"/..?*; do
    [ -e "$file" ] || continue
    name=${file##*/}
    if sp_contains "$name" "$sp_newline" || { sp_exists "$to/$name" && ! sp_is_plain_file "$to/$name"; }; then
      sp_replace "$to/$name" '' cat "$file"
    else
      plain=$plain./$name$sp_newline
      [ ! -e "$to/$name" ] || replacing=$replacing./$name$sp_newline
    fi
  done
  [ -n "$plain" ] || return 0
  sp_make_folder "$to"
  sp_drafts=$to/.sandport-$sp_run
  mv "$from" "$sp_drafts" && cd "$sp_drafts" || exit
  [ -z "$replacing" ] || sp_copy_modes "$replacing"
  sp_with_lines "$plain" sp_move_files
  cd / && rm -rf "$sp_drafts" || exit
}

# sp_is_plain_file PATH: whether it is ours, writable, and neither a link nor mounted. Reads the caller's `mounted`.
sp_is_plain_file() {
  [ -f "$1" ] && [ ! -L "$1" ] && [ -O "$1" ] && [ -w "$1" ] && ! sp_contains "$mounted" "/${1##*/}/"
}

# sp_copy_modes LINES: gives these files the modes that they have in the caller's `to`, with a fork for each mode.
# The caller's `unpacked_mode` is the one that they all have until then.
sp_copy_modes() {
  local lines
  [ -n "$unpacked_mode" ] || unpacked_mode=$(stat -c %a "${1%%"$sp_newline"*}") || exit
  lines=$(cd "$to/" && sp_with_lines "$1" stat -c '%a %n') || exit
  while [ -n "$lines" ]; do sp_with_lines "$lines" sp_apply_first_mode; done
}

# sp_apply_first_mode "MODE PATH"...: serves all that have the first one's mode, and leaves the rest in the caller's
# `lines`.
sp_apply_first_mode() {
  local mode="${1%% *}" line paths=''
  lines=''
  for line; do
    case $line in "$mode "*) paths=$paths${line#* }$sp_newline ;; *) lines=$lines$line$sp_newline ;; esac
  done
  [ "$mode" = "$unpacked_mode" ] || sp_with_lines "$paths" chmod "$mode" || exit
}
