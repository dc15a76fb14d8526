# The guest's two long-lived processes: the keeper starts jobs, and the ticker watches them. Any call that needs them
# starts them again if they have died.

# sp_find_holder ROLE: the first process in a role's log that still lives holds the role.
sp_find_holder() {
  sp_term=0
  [ -r "$sp_state/$1" ] || return
  while read -r sp_holder; do
    sp_term=$((sp_term + 1))
    sp_lives "$sp_holder" && return
  done <"$sp_state/$1"
  return 1
}

sp_stand_for() {
  sp_inspect self
  sp_candidate=$sp_process
  sp_append "$sp_state/$1" "$sp_candidate"
  sp_find_holder "$1" && [ "$sp_holder" = "$sp_candidate" ]
}

# Sets sp_keeper to its pid. Each helper holds a pipe open, which is quicker to check than the role's log.
sp_helpers_live() {
  # shellcheck disable=SC3013 # dash, busybox and bash all have -ef.
  [ "/proc/$sp_keeper/fd/7" -ef "$sp_state/queue.$sp_keeper" ] && [ "/proc/$sp_ticker/fd/7" -ef "$sp_state/silence" ] && return
  sp_find_holder ticker && sp_ticker=${sp_holder%:*} && sp_find_holder keeper && sp_keeper=${sp_holder%:*}
}

sp_ensure_helpers() {
  local tries=0 _
  sp_helpers_live && return
  if [ -n "$sp_launched" ]; then
    while [ $((tries += 1)) -le 40 ]; do
      sleep 0.05
      sp_helpers_live && return
    done
  else
    # The second setsid forks. `&` would too, but would leave SIGINT ignored in every command. The capture ends when
    # both helpers have closed their output, which they do once they are in place.
    _=$(sp_become_helpers "$sp_setsid" "$sp_setsid" </dev/null 3>&- 4>&- 5>&- 6>&- 7>&- 8>&- 9>&-)
    sp_helpers_live && return
  fi
  sp_frame dormant
  return 1
}

# For a backend that ends whatever a call leaves running, and has a way of its own to start something that lasts.
sp_op_launch() {
  (sp_become_helpers </dev/null >/dev/null)
}

# sp_become_helpers [WRAPPER...]
sp_become_helpers() {
  sp_withhold_credentials
  # A shell cannot undo a signal that was ignored when it started, but a recent env can.
  if "$sp_env" --default-signal true; then set -- "$@" "$sp_env" --default-signal; fi
  sp_run=${sp_tag_prefix}0000000000
  sp_tag_self
  sp_exec_guest sp_run_helpers "$@" "$sp_sh"
}

# sp_exec_guest "FUNCTION [WORD]" SHELL...
sp_exec_guest() {
  sp_function=$1
  shift
  # shellcheck disable=SC2016 # The new shell expands these.
  exec "$@" -c 'sp_home=$1 sp_sandbox=$2 sp_generation=$3; . "$1/guest.sh"; sp_enter "$3" && $4' \
    sandport "$sp_home" "$sp_sandbox" "$sp_generation" "$sp_function"
}

sp_run_helpers() {
  cd / || return
  sp_run_ticker &
  sp_keeper=$$
  sp_keep
  exec >/dev/null
  wait
}

sp_run_ticker() {
  sp_stand_for ticker || return
  exec >/dev/null 7<>"$sp_state/silence"
  trap '' TERM HUP
  # dash cannot wait without a fork, and bash can.
  while [ -s "$sp_state/identity" ]; do
    (sp_exec_guest sp_tick "${sp_bash:-$sp_sh}")
    sleep 0.2
  done
}
