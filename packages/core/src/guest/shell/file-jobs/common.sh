# A file job is a function named sp_file_*, which its leader runs in place of a command. It fails with an errno, or
# with a tool's own message, on standard error.

# sp_abort REASON
sp_abort() {
  echo "$1" >&2
  exit 1
}

# sp_exists PATH: a broken link does.
sp_exists() {
  [ -e "$1" ] || [ -L "$1" ]
}

# sp_make_folder PATH
sp_make_folder() {
  [ -d "${1:-/}" ] || mkdir -p "$1" || exit
}

# sp_need_writable FOLDER: trying gives the true reason, which may be a read-only file system.
sp_need_writable() {
  { [ -w "$1/" ] && [ -x "$1/" ]; } || { mkdir "$1/.sandport-$sp_run" && rmdir "$1/.sandport-$sp_run"; } || exit
}

# sp_is_real_folder PATH: a link to one is not.
sp_is_real_folder() {
  [ -d "$1" ] && [ ! -L "$1" ]
}

# sp_move_files PATH...: into the caller's `to`.
sp_move_files() {
  mv -f "$@" "$to/" || exit
}
