# Which sandbox this machine is. All state lives in a folder named for the generation, which only init mints.

sp_read_machine() {
  local boot=''
  read -r boot </proc/sys/kernel/random/boot_id
  sp_inspect 1 || sp_process=''
  sp_machine=$boot/$sp_process
}

# sp_enter GENERATION: loads its identity, or fails and sets sp_absence.
sp_enter() {
  sp_state=$sp_home/$1
  if [ ! -s "$sp_state/identity" ]; then
    if sp_find_generation; then sp_absence=replaced; else sp_absence=blank; fi
    return 1
  fi
  [ "$sp_entered" = "$sp_sandbox/$1" ] && return
  # shellcheck source=/dev/null
  . "$sp_state/identity"
  sp_read_machine
  sp_absence=replaced sp_entered=''
  [ "$sp_minted_for" = "$sp_sandbox $sp_machine" ] && sp_entered=$sp_sandbox/$1
}

# The first claim for a sandbox id stands. Claims for other ids came with a snapshot: sp_ancestor is the last of those.
sp_find_generation() {
  local sandbox generation
  sp_ancestor=''
  [ -r "$sp_home/claims" ] || return
  while read -r sandbox generation; do
    if [ "$sandbox" = "$sp_sandbox" ]; then
      sp_generation=$generation
      return
    fi
    [ -s "$sp_home/$generation/identity" ] && sp_ancestor=$generation
  done <"$sp_home/claims"
  return 1
}

sp_op_identify() {
  if ! sp_find_generation; then
    sp_frame blank
  elif sp_enter "$sp_generation"; then
    local ready=0
    [ -e "$sp_state/ready" ] && ready=1
    sp_frame identity "$sp_generation" "$ready" "$sp_label"
    printf %s "$sp_workdir"
  else
    sp_frame "$sp_absence"
  fi
}

sp_op_ready() {
  true >"$sp_state/ready" || sp_fail ENOSPC
}
