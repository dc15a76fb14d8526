# Every race in the guest is settled by a log. The kernel orders appends, so whoever reads a log after appending to it
# sees all that came first, and no lock can be left behind by a process that dies.

# sp_append FILE WORD...
sp_append() {
  local file="$1"
  shift
  echo "$*" >>"$file" && return
  sp_spend_reserve
  echo "$*" >>"$file"
}

# The reserve is disk space held back so that, on a full disk, endings are still recorded and files can be removed.
sp_spend_reserve() {
  true >"$sp_state/reserve"
}

sp_fill_reserve() {
  [ -s "$sp_state/reserve" ] || head -c 262144 /dev/zero >"$sp_state/reserve"
}
