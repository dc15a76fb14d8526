# The way in. A call may run in a shell that serves many, so nothing in this folder exits, exports or changes folder.
# Operation NAME is the function sp_op_NAME. ../../protocol.ts lists them all.

# What a shell remembers between calls. The client looks at sp_entered to see whether the guest is loaded.
sp_entered='' sp_own_pid=''

# sp_call VERSION NONCE SANDBOX GENERATION OPERATION ARGUMENT...
sp_call() {
  local version="$1" operation="$5"
  sp_unsent='' sp_nonce=$2 sp_sandbox=$3 sp_generation=$4
  shift 5
  if [ "$version" != 1 ]; then
    sp_frame unsupported
  elif ! command -v "sp_op_$operation" >/dev/null; then
    sp_frame unknown
  elif [ "$operation" = init ] || [ "$operation" = identify ]; then
    "sp_op_$operation" "$@"
  elif sp_enter; then
    sp_note_activity
    sp_traced "sp_op_$operation" "$@"
  fi 2>/dev/null
  sp_frame finished
}

# sp_frame TYPE WORD...: a reply is a series of frames, each a line of words and then any bytes. No command knows the
# nonce, and the control character keeps a process listing that shows this call from passing for a frame.
sp_frame() {
  sp_queue_frame "$@"
  sp_flush
}

# Every write wakes the backend's relays and the client, so a frame that no tool's output follows waits for the next.
# Adds to sp_unsent, in printf's escapes.
sp_queue_frame() {
  sp_unsent="$sp_unsent\\0036$sp_nonce $*\\n"
}

sp_flush() {
  printf %b "$sp_unsent"
  sp_unsent=''
}

# sp_fail TEXT: ends an operation with an errno or a tool's message.
sp_fail() {
  sp_frame failed
  printf %s "$1"
}

# sp_send_range FILE OFFSET LENGTH
sp_send_range() {
  sp_flush
  if [ -n "$sp_dd_counts_bytes" ]; then
    LC_ALL=C dd bs=262144 iflag=skip_bytes,count_bytes skip="$2" count="$3" status=none <"$1"
  else
    { dd bs=1 skip="$2" count=0 2>/dev/null && head -c "$3"; } <"$1"
  fi
}

# sp_find_job JOB SEAL: makes its run the current one, or answers that there is none.
sp_find_job() {
  if ! sp_read_verdict "$1" && [ "$2 $sp_verdict" = "1 open" ]; then
    sp_append_verdict "$1" seal
    sp_read_verdict "$1"
  fi
  if [ "$sp_verdict" = go ]; then
    sp_use_run "$sp_winner"
    return
  elif ! sp_generation_lives; then
    sp_frame blank
  elif [ "$2 $sp_verdict" = "1 open" ]; then
    sp_frame undecided
  else
    sp_frame missing
  fi
  return 1
}
