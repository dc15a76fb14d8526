# Makes a new or restored machine a sandbox.

# sp_op_init RANDOM LABEL WORKDIR READY LAUNCHED ENVIRONMENT SUPERSEDED
sp_op_init() {
  local problem
  if [ -n "$7" ] && sp_find_generation && [ "$sp_generation" = "$7" ]; then
    printf '%s\n' "(restarted) $7" >"$sp_home/claims"
  fi
  if ! sp_find_generation && ! problem=$(sp_mint "$@" 2>&1); then
    sp_fail "$problem"
    return
  fi
  if sp_find_generation && sp_enter "$sp_generation"; then
    [ -z "$sp_ancestor" ] || sp_end_ancestor "$sp_home/$sp_ancestor"
    [ -n "$sp_launched" ] || sp_ensure_helpers
  fi
  sp_op_identify
}

# Prepares a whole generation, and only then claims the sandbox for it. The caller's randomness is mixed in because
# restored machines may share the kernel's.
sp_mint() {
  local random=''
  read -r random </proc/sys/kernel/random/uuid || random=$(head -c 9 /dev/urandom | base64)
  sp_generation=${random%%[!0-9A-Za-z]*}$1
  sp_state=$sp_home/$sp_generation
  mkdir "$sp_state" "$sp_state/jobs" "$sp_state/runs" "$sp_state/spool" "$sp_state/bells" "$sp_state/workers" || return
  mkfifo "$sp_state/silence" || return
  if [ -n "$3" ]; then { [ -d "$3" ] || mkdir -p "$3"; } && cd "$3" || return; fi
  { [ -z "$sp_ancestor" ] || cat "$sp_home/$sp_ancestor/environment"; } >"$sp_state/environment"
  printf '%s\n' "$6" >>"$sp_state/environment" || return
  true >"$sp_state/journal" && true >"$sp_state/trash" || return
  [ "$4" = 0 ] || true >"$sp_state/ready"
  sp_describe_machine "$@" >"$sp_state/identity" || return
  sp_append "$sp_home/claims" "$sp_sandbox" "$sp_generation"
}

# Prints the identity: shell assignments that every later call reads, so that none has to probe the machine again.
sp_describe_machine() {
  local home="$HOME" temporary="${TMPDIR:-/tmp}" tool
  sp_read_machine
  sp_assign sp_minted_for "$sp_sandbox $sp_machine"
  sp_assign sp_label "$2"
  sp_assign sp_launched "$5"
  sp_assign sp_workdir "$PWD"
  sp_assign sp_tag_prefix "$((10000 + 0x${1%"${1#??????}"} % 80000))"
  if [ ! -d "$home" ] || [ ! -w "$home" ] || [ "$home" = / ]; then
    home=/tmp/home
    mkdir -p "$home"
  fi
  [ -d "$temporary" ] && [ -w "$temporary" ] || temporary=/tmp
  sp_assign sp_default_home "$home"
  sp_assign sp_default_tmp "$temporary"
  for tool in sh setsid env; do
    sp_find_program "$tool" "$PATH"
    sp_assign "sp_$tool" "$sp_program"
  done
  sp_find_program bash "$PATH" || sp_program=''
  sp_assign sp_bash "$sp_program"
  dd iflag=skip_bytes,count_bytes count=0 status=none </dev/null 2>/dev/null && tool=1 || tool=''
  sp_assign sp_dd_counts_bytes "$tool"
  sp_find_program env "$PATH"
  { PATH=/nowhere "$sp_program" true || (PATH=/nowhere exec true); } 2>/dev/null && tool=1 || tool=''
  sp_assign sp_prefers_applets "$tool"
}

# sp_assign NAME VALUE
sp_assign() {
  local rest="$2" quoted=''
  while [ "${rest#*\'}" != "$rest" ]; do
    quoted="$quoted${rest%%\'*}'\\''" rest=${rest#*\'}
  done
  printf "%s='%s'\n" "$1" "$quoted$rest"
}

# sp_end_ancestor FOLDER: a snapshot may bring back running processes. Those of the guest and of its jobs are tagged.
sp_end_ancestor() {
  local prefix entry found=1 rounds=0
  # shellcheck source=/dev/null
  prefix=$(. "$1/identity" && echo "$sp_tag_prefix")
  # Its keeper stops starting runs once this is gone.
  rm -f "$1/identity"
  while [ -n "$found" ] && [ $((rounds += 1)) -le 20 ]; do
    found='' sp_guest_session=''
    sp_take_census
    for entry in $sp_census; do
      case $entry in *,"$prefix"??????????) kill -KILL "${entry%%:*}" && found=1 ;; esac
    done
  done
  rm -rf "$1"
}
