# Listing a folder, and copying one in or out.

# sp_file_list PATH RECURSIVE [DEPTH EXCLUSION...]: prints the folder, then its entries. Each ends in "//", which no
# name can hold.
sp_file_list() {
  local depth=1
  sp_enter_folder "$1"
  printf '%s\0' "$sp_path"
  [ "$2" != 1 ] || depth=${3-}
  shift $(($# < 3 ? $# : 3))
  sp_walk sp_describe_files "$depth" "$@"
}

# sp_describe_files PATH...: one that has vanished in the meantime is left out.
sp_describe_files() {
  stat -c "$sp_stat_format %n//" "$@" 2>/dev/null || [ $? = 1 ] || sp_abort EIO
}

# sp_file_archive PATH MARKER ONLY EXCLUSION...: prints tars of the folder, or of the one entry ONLY unless that is ".".
# After the Nth comes "MARKER.N.". It exits with 75 if tar complained, and the client judges what of.
sp_file_archive() {
  local marker="$2" only="$3" parts=0 status=0 send=sp_send_with_plain_tar
  sp_enter_folder "$1"
  shift 3
  if sp_tar_is_like_gnu; then send=sp_send_with_gnu_tar; fi
  if [ "$send $only $#" = 'sp_send_with_gnu_tar . 0' ]; then
    sp_send_with_gnu_tar --recursion .
  else
    "$send" "$only"
    [ "$only" != . ] || sp_walk "$send" '' "$@"
  fi
  exit "$status"
}

# sp_tar_is_like_gnu: whether it keeps holes, and goes on past a file that shrinks. The stand-in does.
sp_tar_is_like_gnu() {
  [ "$sp_tar" = "$sp_home/tar" ] || sp_contains "$("$sp_tar" --version 2>&1)" 'GNU tar'
}

# The functions from here to sp_end_part are steps of sp_file_archive, and share its variables.

# sp_send_with_gnu_tar PATH...
sp_send_with_gnu_tar() {
  "$sp_tar" -cSf - --format=gnu --no-unquote --no-recursion "$@"
  sp_end_part $?
}

# sp_send_with_plain_tar PATH...: it stops at a file that shrinks, without saying which. Then each is sent by itself.
sp_send_with_plain_tar() {
  local complaints path
  { complaints=$("$sp_tar" -cf - --no-recursion "$@" 2>&1 >&3); } 3>&1
  set -- $? "$@"
  [ -z "$complaints" ] || printf '%s\n' "$complaints" >&2
  sp_end_part "$1"
  shift
  if [ $# -gt 1 ] && sp_contains "$complaints" 'tar: short read'; then
    for path; do sp_send_with_plain_tar "$path"; done
  fi
}

# sp_end_part EXIT_CODE: of tar.
sp_end_part() {
  case $1 in 0) ;; 1 | 2) status=75 ;; *) sp_abort "tar ended with exit code $1" ;; esac
  printf '%s.%s.' "$marker" "$parts" || exit
  parts=$((parts + 1))
}

# sp_file_pack PATH NAME: for the client of 0.1.0. Prints where the archive is.
sp_file_pack() {
  sp_enter_folder "$1"
  "$sp_tar" -cf "$sp_state/spool/$2.tar" . && printf %s "$sp_state/spool/$2.tar"
}

# sp_file_unpack PATH MODE: the mode is for a folder that is new.
sp_file_unpack() {
  local mode="$2"
  sp_resolve_path "$1"
  [ ! -d "$sp_path" ] || mode=''
  sp_make_folder "$sp_path"
  sp_unpack_payload "$sp_path" p
  [ -z "$mode" ] || chmod "$mode" "$sp_path"
}

# sp_unpack_payload FOLDER FLAGS: enters the folder, since GNU tar would read escapes in its name.
sp_unpack_payload() {
  local complaints
  cd -P "$1" 2>/dev/null || { stat -L "$1" >/dev/null && sp_abort EACCES; } || exit
  complaints=$(sp_payload | "$sp_tar" "-xo${2}f" - 2>&1) && return
  printf '%s\n' "$complaints" | head -n 20 >&2
  sp_with_lines "$complaints" sp_explain_obstacle
  exit 1
}

# sp_explain_obstacle LINE...: whatever keeps GNU tar from replacing a file, it says that the file exists.
sp_explain_obstacle() {
  local name
  case ${1-} in *': Cannot '*': File exists') name=${1#*: } ;; *) return ;; esac
  name=./$(printf %b "${name%: Cannot *}")
  ! sp_is_real_folder "$name" || sp_abort EISDIR
  sp_need_writable "${name%/*}"
}
