# Bytes that come with a job: a file's content, an archive, standard input. A short payload is in the spec, as
# sp_inline. A long one was staged in sp_pieces pieces under the name sp_staged. sp_gzip says whether it is compressed.

# Prints the payload.
sp_payload() {
  if [ -n "$sp_gzip" ]; then sp_raw_payload | sp_gunzip; else sp_raw_payload; fi
}

sp_gunzip() {
  if command -v gzip >/dev/null; then gzip -d; else python3 -I -m gzip -d; fi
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
