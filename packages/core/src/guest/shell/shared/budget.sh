# All kept output shares one budget: a third of the room that it could have, between half a MiB and 512 MiB.

# Sets sp_free_kib. A file system that gives no size counts as large.
sp_measure_disk() {
  sp_free_kib=$(stat -f -c '%b ? %a * (%S / 512) / 2 : 1 << 30' "$sp_state") || sp_free_kib='1 << 30'
  # shellcheck disable=SC2004 # It holds an expression, which dash would not evaluate by name.
  sp_free_kib=$(($sp_free_kib))
}

# Drops the oldest output of archived runs, and then, if it must, the oldest of the others. May read other runs.
sp_enforce_budget() {
  local files used=0 budget excess doomed='' open_pack=''
  files=$(LC_ALL=C LS_BLOCK_SIZE=1024 QUOTING_STYLE=literal ls -1kstr "$sp_state/output") || return
  # shellcheck disable=SC2086 # "total N", then pairs of a size and a name, oldest first.
  set -- $files
  [ "$1" != total ] || shift 2
  sp_sum_sizes "$@"
  sp_measure_disk
  budget=$(((sp_free_kib + used) / 3))
  excess=$((used - (budget < 512 ? 512 : budget > 524288 ? 524288 : budget)))
  read -r open_pack <"$sp_state/open-pack"
  sp_doom_oldest sp_is_archived_output "$@"
  sp_doom_oldest sp_is_spare_output "$@"
  # shellcheck disable=SC2086 # A list of plain words.
  [ -z "$doomed" ] || (cd "$sp_state/output" && rm -f $doomed)
}

# sp_sum_sizes (KIB NAME)...: adds to the caller's `used`.
sp_sum_sizes() {
  local word
  for word; do
    case $word in *.*) ;; *) used=$((used + word)) ;; esac
  done
}

# sp_doom_oldest CONDITION (KIB NAME)...: adds to the caller's `doomed` until its `excess` is gone.
sp_doom_oldest() {
  local condition="$1" word kib
  shift
  for word; do
    [ "$excess" -gt 0 ] || return
    case $word in
    *.*) ! "$condition" "$word" "$kib" || doomed="$doomed $word" excess=$((excess - kib)) ;;
    *) kib=$word ;;
    esac
  done
}

# The open pack stays, since a new file of its name would have other bytes at its offsets.
sp_is_archived_output() {
  [ "$1" != "$open_pack" ] && [ ! -e "$sp_state/runs/${1%%.*}" ]
}

# Not what a pump is writing, what a paced reader has yet to get, or the few lines of a command that has just ended.
sp_is_spare_output() {
  local sp_run sp_log sp_output file="$sp_state/output/$1"
  sp_use_run "${1%%.*}"
  [ "$2" -gt 16 ] && [ -e "$sp_log" ] || return
  sp_read_run
  [ "$sp_paced" = 0 ] && ! sp_holds_open "${sp_out_pump%:*}" 1 "$file" && ! sp_holds_open "${sp_err_pump%:*}" 1 "$file"
}
