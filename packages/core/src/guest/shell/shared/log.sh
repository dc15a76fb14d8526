# Every race in the guest is settled by a log. The kernel orders appends, so whoever reads a log after appending to it
# sees all that came first, and no lock can be left behind by a process that dies.
#
# A full disk can cut a line short. So each line starts with a newline, and counts only if it ends with a dot.

sp_newline='
'

# sp_append FILE WORD...
sp_append() {
  local file="$1"
  shift
  sp_with_room sp_add_line "$file" "$sp_newline$* ."
}

sp_add_line() {
  echo "$2" >>"$1"
}

# sp_load FILE: runs it, if it is there. Most logs are shell text, because `.` reads a block at a time and `read` only
# a byte. Without `command`, a file that has just been removed would end the shell.
sp_load() {
  [ -r "$1" ] || return
  command . "$1"
  return 0
}

# sp_overwrite FILE WORD...: for a file of which only the first line is read. Truncating a file makes some file
# systems flush it.
sp_overwrite() {
  local file="$1"
  shift
  echo "$*" 1<>"$file"
}

# sp_send_to PIPE WORD...: opening it both ways means that this never waits for a reader.
sp_send_to() {
  [ -p "$1" ] && sp_overwrite "$@"
}
