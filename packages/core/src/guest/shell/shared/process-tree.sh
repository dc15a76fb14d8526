# Which processes belong to a run. Nothing here forks, so it works when the process limit has been reached.

# sp_list_processes SESSION: sets sp_processes to those outside that session. Each is also filed under its tag, its
# session and its parent, so that finding a run's members costs no more when there are many runs. sp_filed names those lists.
sp_list_processes() {
  local folder key
  # shellcheck disable=SC2086 # A list of names.
  [ -z "${sp_filed-}" ] || unset $sp_filed
  sp_processes=' ' sp_filed=''
  for folder in /proc/[0-9]*; do
    sp_inspect "${folder#/proc/}" || continue
    [ "$sp_session" != "$1" ] || continue
    sp_read_tag "$sp_pid"
    sp_processes="$sp_processes$sp_process "
    for key in $sp_tag $sp_session $sp_parent; do
      sp_get "sp_filed_$key" || sp_filed="$sp_filed sp_filed_$key"
      sp_put "sp_filed_$key" "$sp_value$sp_process "
    done
  done
}

# sp_find_members KNOWN: sets sp_members to those of sp_processes that are the current run's, and sp_run_session.
sp_find_members() {
  local process key keys found=''
  sp_members=' ' sp_run_session=''
  if sp_lives "$sp_leader"; then
    sp_members=" $sp_leader " sp_run_session=${sp_leader%:*}
  elif [ -z "$sp_complete" ] && ! sp_inspect "${sp_leader%:*}"; then
    # Long after the end, the leader's pid may have come to name another session.
    sp_run_session=${sp_leader%:*}
  fi
  for process in $1; do ! sp_contains "$sp_processes" " $process " || found="$found$process "; done
  keys="$sp_run $sp_run_session"
  while [ -n "$keys" ]; do
    for key in $keys; do ! sp_get "sp_filed_$key" || found=$found$sp_value; done
    keys=''
    for process in $found; do
      sp_contains "$sp_members" " $process " || sp_members="$sp_members$process " keys="$keys ${process%:*}"
    done
    found=''
  done
}

# sp_contains TEXT PART
sp_contains() {
  case $1 in *"$2"*) ;; *) return 1 ;; esac
}
