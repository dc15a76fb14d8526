# The way in. A call may run in a shell that serves many, so nothing here exits, exports or changes folder.

# sp_call VERSION NONCE SANDBOX GENERATION OPERATION ARGUMENT...
sp_call() {
  local version="$1" operation="$5"
  sp_unsent='' sp_nonce=$2 sp_sandbox=$3 sp_generation=$4
  shift 5
  if [ "$version" != 1 ]; then
    sp_frame unsupported
  elif [ "$operation" = init ] || [ "$operation" = identify ] || sp_enter "$sp_generation"; then
    "sp_op_$operation" "$@"
  else
    sp_frame "$sp_absence"
  fi 2>/dev/null
  sp_frame finished
}

# A reply is a series of frames: a line of words, then any bytes. No command knows the nonce, and the control
# character keeps a process listing that shows this call from passing for a frame.
sp_frame() {
  sp_queue_frame "$@"
  sp_flush
}

# Every write wakes the backend's relays and the client, so a frame that no tool's output follows waits for the next.
# What waits is in printf's escapes.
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
