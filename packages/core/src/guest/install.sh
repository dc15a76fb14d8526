# shellcheck shell=dash
# Puts the guest in place. It runs before anything is known about the machine, so it answers in plain text.

# sp_install FOLDER SOURCE: the source is in gzip and base64.
sp_install() {
  local tool missing='' problem
  for tool in base64 cat chmod dd env grep gzip head mkdir mkfifo mv readlink rm rmdir setsid sleep stat tail tar wc; do
    command -v "$tool" >/dev/null 2>&1 || missing="$missing $tool"
  done
  [ -r /proc/self/stat ] || missing="$missing /proc"
  if [ -n "$missing" ]; then
    printf 'sandport-%s:%s\n' lacks "$missing"
    return 1
  fi
  problem=$({
    mkdir -p "$1" && printf %s "$2" | base64 -d | gzip -d >"$1/guest.$$" && mv -f "$1/guest.$$" "$1/guest.sh"
  } 2>&1) && return
  printf 'sandport-%s: %s\n' unwritable "$problem"
  return 1
}
