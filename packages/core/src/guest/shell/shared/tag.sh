# Tags say which run a process belongs to. A daemon sheds its parent, its session and even its environment, but keeps
# its resource limits; so the run's id is also stored as the limit on resident memory, which Linux does not enforce.

# Tags this process with sp_run.
sp_tag_self() {
  ulimit -S -m "$sp_run" || [ -z "$sp_isolated" ] || sp_set SANDPORT_TAG "$sp_run"
  export SANDPORT_TAG="$sp_run"
}

# sp_read_tag PID: sets sp_tag.
sp_read_tag() {
  local line resource limit _
  sp_tag=''
  while read -r _ resource _ limit _; do
    [ "$resource" = resident ] || continue
    # The limit is shown in bytes, and a longer number would overflow.
    if [ "$limit" != unlimited ] && [ "${#limit}" -le 18 ]; then sp_tag=$((limit / 1024)); fi
    break
  done <"/proc/$1/limits"
  [ "${#sp_tag}" != 15 ] || return 0
  sp_tag=''
  while read -r line || [ -n "$line" ]; do
    case $line in *SANDPORT_TAG=*)
      line=${line#*SANDPORT_TAG=}
      sp_tag=${line%%[!0-9]*}
      break
      ;;
    esac
  done <"/proc/$1/environ"
}
