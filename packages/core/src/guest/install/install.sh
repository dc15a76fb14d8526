# shellcheck shell=dash
# Puts the guest in place. It runs before anything is known about the machine, so it answers in plain text.

# sp_install NAME PARENT SANDBOX SUPERSEDED GUEST SETSID TAR: sets sp_home to the folder NAME under PARENT, or else
# under /tmp. The last three are programs, in gzip and base64.
sp_install() {
  local problem
  # A sandbox keeps the guest that made it, whichever release asks again.
  for sp_home in "/tmp/$1" "$2/$1"; do sp_is_claimed "$3" "$4" && return; done
  sp_check_programs || return
  { [ -d "$2" ] || mkdir -m 1777 "$2"; } 2>/dev/null
  [ ! -L "$2" ] && mkdir -p "$sp_home" 2>/dev/null && [ -w "$sp_home" ] || sp_home=/tmp/$1
  problem=$({
    { [ -d "$sp_home" ] || mkdir -p "$sp_home"; } &&
      sp_install_stand_in setsid "$6" && sp_install_stand_in tar "$7" && sp_unpack guest.sh "$5"
  } 2>&1) && return
  printf 'sandport-%s: %s\n' unwritable "$problem"
  return 1
}

# sp_is_claimed SANDBOX SUPERSEDED
sp_is_claimed() {
  local sandbox generation
  [ -r "$sp_home/claims" ] && [ -r "$sp_home/guest.sh" ] || return
  while read -r sandbox generation; do
    [ "$sandbox" = "$1" ] && [ "$generation" != "$2" ] && [ -s "$sp_home/$generation/identity" ] && return
  done <"$sp_home/claims"
  return 1
}

sp_check_programs() {
  local tool missing=''
  for tool in base64 cat chmod dd env grep head ls mkdir mkfifo mv readlink rm rmdir sleep stat tail wc; do
    sp_has "$tool" || missing="$missing $tool"
  done
  for tool in gzip setsid tar; do sp_has "$tool" || sp_has python3 || missing="$missing $tool"; done
  [ -r /proc/self/stat ] || missing="$missing /proc"
  [ -n "$missing" ] || return 0
  printf 'sandport-%s:%s\n' lacks "$missing"
  return 1
}

sp_has() {
  command -v "$1" >/dev/null 2>&1
}

# sp_install_stand_in PROGRAM SOURCE: Python does the work of a program that the image lacks.
sp_install_stand_in() {
  sp_has "$1" || sp_unpack "$1" "$2" "#!$(python3 -I -c 'import sys; print(sys.executable)') -IS"
}

# sp_unpack NAME SOURCE [FIRST_LINE]
sp_unpack() {
  local draft="$sp_home/$1.$$"
  {
    [ -z "${3-}" ] || echo "$3"
    printf %s "$2" | base64 -d | if sp_has gzip; then gzip -d; else python3 -I -m gzip -d; fi
  } >"$draft" && { [ -z "${3-}" ] || chmod 755 "$draft"; } && mv -f "$draft" "$sp_home/$1"
}
