# Tags say which run a process belongs to. A daemon sheds its parent, its session and even its environment, but keeps
# its resource limits; so the run's id is also stored as the limit on resident memory, which Linux does not enforce.

sp_tag_self() {
  ulimit -S -m "$sp_run" || [ -z "$sp_isolated" ] || sp_set SANDPORT_TAG "$sp_run"
  export SANDPORT_TAG="$sp_run"
}

# sp_read_tag PID: sets sp_tag.
sp_read_tag() {
  local line
  sp_tag=''
  while read -r line; do
    case $line in "Max resident set "*)
      line=${line#"${line%%[0-9u]*}"}
      line=${line%% *}
      # The limit is shown in bytes, and a longer number would overflow.
      if [ "$line" != unlimited ] && [ "${#line}" -le 18 ]; then sp_tag=$((line / 1024)); fi
      break
      ;;
    esac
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
