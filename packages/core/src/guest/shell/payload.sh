# Bytes that come with a job: a file's content, an archive, standard input. A short payload is in the spec, as
# sp_inline. A long one was staged in sp_pieces pieces under the name sp_staged. sp_gzip says whether it is compressed.

# sp_op_stage NAME SIZE: stores standard input, whole or not at all, so that it is safe to repeat.
sp_op_stage() {
  local problem
  sp_inspect self
  problem=$(LC_ALL=C sp_stage "$sp_state/spool/$1" "$2" "$sp_state/spool/staging.$sp_pid" 2>&1) || sp_fail "$problem"
}

sp_stage() {
  cat >"$3" && [ $(($(wc -c <"$3"))) = "$2" ] && mv -f "$3" "$1" && return
  rm -f "$3"
  return 1
}

# sp_op_discard NAME
sp_op_discard() {
  rm -f "$sp_state/spool/$1".*
}

sp_payload() {
  if [ -n "$sp_gzip" ]; then sp_raw_payload | gzip -d; else sp_raw_payload; fi
}

sp_raw_payload() {
  local first=0 piece
  if [ -z "$sp_staged" ]; then
    # busybox's base64 exits with 0 after a failed write.
    [ -z "$sp_inline" ] || printf %s "$sp_inline" | base64 -d | cat
    return
  fi
  while [ "$first" -lt "$sp_pieces" ]; do
    set --
    for piece in 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15; do
      [ $((first + piece)) -ge "$sp_pieces" ] || set -- "$@" "$sp_state/spool/$sp_staged.$((first + piece))"
    done
    cat "$@" || return
    # Only a job that is past its verdict may use up the pieces: until then, another attempt may need them.
    [ "$sp_verdict" != go ] || rm -f "$@"
    first=$((first + 16))
  done
}
