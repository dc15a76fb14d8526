# Room that is held back, so that on a full disk a command still starts and reports. It is 64 spare files of 32 KiB,
# named 10 to 73. They are spent from the lowest and filled from the highest.
#
# Whatever is freed, a command can take for good. So commands get some slack while the reserve is over half full, and
# none after that: then each costs no more than its verdict.

sp_whole_reserve=10
sp_half_reserve=42

# sp_with_room FUNCTION ARGUMENT...: frees room until it succeeds, and at once takes back what it did not use.
sp_with_room() {
  "$@" && return
  sp_spend_trash "$@" || sp_spend_reserve "$@" || return
  sp_fill_reserve "$sp_half_reserve"
}

# On a full disk the cleaner keeps what it would have removed in trash/, so that no command takes the room.
sp_spend_trash() {
  local file=''
  for file in "$sp_state"/trash/*; do [ ! -s "$file" ] || true >"$file"; done
  [ -e "$file" ] || return
  "$@" || { rm -rf "$sp_state"/trash/* && "$@"; }
}

# Emptying a spare gives blocks, and removing it an inode.
sp_spend_reserve() {
  local spare spent=0
  for spare in "$sp_state"/reserve/??; do
    if [ -s "$spare" ]; then
      [ $((spent += 1)) -le 8 ] || break
      true >"$spare"
      "$@" && return
    fi
    rm -f "$spare"
    "$@" && return
  done
  return 1
}

# Frees some slack for a command's output.
sp_spend_spare() {
  local spare
  for spare in "$sp_state"/reserve/[1-3]?; do
    [ ! -s "$spare" ] || { true >"$spare" && return; }
  done
}

# sp_has_reserve LEVEL
sp_has_reserve() {
  [ -s "$sp_state/reserve/$1" ]
}

# sp_fill_reserve LEVEL: takes as much as there is. The last spare may have been filled in part, so it is written again.
sp_fill_reserve() {
  local spare=73
  ! sp_has_reserve "$1" || return 0
  while [ "$spare" -ge "$1" ]; do
    sp_has_reserve $((spare - 1)) || printf '%32768s' '' 1<>"$sp_state/reserve/$spare" || return 0
    spare=$((spare - 1))
  done
}
