# In a sandbox made with SANDPORT_TRACE_GUEST=1, every line that the guest runs is appended to `trace` in its folder.

# sp_trace_as ROLE: for the rest of this process.
sp_trace_as() {
  [ -n "$sp_tracing" ] || return 0
  exec 2>>"$sp_home/trace"
  PS4="+$1: "
  set -x
}

# sp_traced FUNCTION ARGUMENT...: for one call, in a shell that is not the guest's own.
sp_traced() {
  local PS4='+call: '
  if [ -z "$sp_tracing" ]; then
    "$@"
  else
    { set -x && "$@"; set +x; } 2>>"$sp_home/trace"
  fi
}
