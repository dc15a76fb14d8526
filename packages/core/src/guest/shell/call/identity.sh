# Which sandbox this machine is. All its records lie in a folder named for the generation, which only init mints.

# Sets sp_machine, which differs after a restart.
sp_read_machine() {
  local boot=''
  read -r boot </proc/sys/kernel/random/boot_id
  sp_inspect 1 || sp_process=''
  sp_machine=$boot/$sp_process
}

# Loads the identity of sp_generation, or answers that the machine is "blank" or has been "replaced".
sp_enter() {
  if [ ! -s "$sp_home/$sp_generation/identity" ]; then
    if sp_find_generation; then sp_frame replaced; else sp_frame blank; fi
    return 1
  fi
  [ "$sp_entered" = "$sp_sandbox/$sp_generation" ] && return
  sp_entered=''
  sp_rename_self
  sp_load_identity "$sp_generation"
  sp_read_machine
  if [ "$sp_minted_for" = "$sp_sandbox $sp_machine" ] || sp_survive_pause; then
    sp_entered=$sp_sandbox/$sp_generation
    return
  fi
  sp_frame replaced
  return 1
}

# Sets sp_generation to the first one that claimed sp_sandbox and still has its records.
sp_find_generation() {
  local sandbox generation
  [ -r "$sp_home/claims" ] || return
  while read -r sandbox generation; do
    [ "$sandbox" = "$sp_sandbox" ] && [ -s "$sp_home/$generation/identity" ] && sp_generation=$generation && return
  done <"$sp_home/claims"
  return 1
}

sp_op_identify() {
  local ready=0 heard=0
  if ! sp_find_generation; then
    sp_frame blank
  elif sp_enter; then
    [ ! -e "$sp_state/ready" ] || ready=1
    sp_frame identity "$sp_generation" "$ready" "$sp_label"
    printf %s "$sp_workdir"
    [ "$ready" = 0 ] && read -r heard <"$sp_state/creator-heard" || return
    sp_clock
    sp_queue_frame creator-silent $((sp_now - heard))
  fi
}

# The creator is still setting the sandbox up.
sp_op_setting_up() {
  sp_clock
  sp_overwrite "$sp_state/creator-heard" "$sp_now"
}

sp_op_ready() {
  sp_with_room sp_overwrite "$sp_state/ready" || sp_fail ENOSPC
}

# For a backend that ends whatever a call leaves running, and has a way of its own to start something that lasts.
sp_op_launch() {
  (sp_exec_helpers </dev/null >/dev/null)
}
