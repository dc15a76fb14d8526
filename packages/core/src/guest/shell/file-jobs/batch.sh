# Gives a program many paths for one fork. The caller has the locals `visit`, the function that takes them; `batch`,
# which starts empty; and `batched`, which starts at 0.

# sp_add_to_batch PATH: a batch is lines, so a path that has a newline goes alone.
sp_add_to_batch() {
  case $1 in
  *"$sp_newline"*)
    sp_visit_batch
    "$visit" "$1"
    ;;
  *)
    batch=$batch$1$sp_newline
    [ $((batched += 1)) -lt 400 ] || sp_visit_batch
    ;;
  esac
}

# sp_visit_batch: visits what has been added, and empties the batch.
sp_visit_batch() {
  [ -z "$batch" ] || sp_with_lines "$batch" "$visit"
  batch='' batched=0
}

# sp_with_lines TEXT COMMAND...: adds each line to the command's arguments.
sp_with_lines() {
  local text="$1" separators="$IFS"
  shift
  set -f
  IFS=$sp_newline
  # shellcheck disable=SC2086 # Split at newlines alone.
  set -- "$@" $text
  IFS=$separators
  set +f
  "$@"
}
