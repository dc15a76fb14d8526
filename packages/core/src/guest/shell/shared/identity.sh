# What init found out about the machine, so that no later process has to look again.

# sp_load_identity GENERATION: sets sp_state, that generation's folder, and all of these.
sp_load_identity() {
  # The sandbox and machine that it is for, the client's own note, and the start of every tag.
  sp_minted_for='' sp_label='' sp_tag_prefix=''
  # What commands start with.
  sp_workdir='' sp_default_home='' sp_default_tmp='' sp_default_user=''
  # Programs, and what they can do.
  sp_sh='' sp_bash='' sp_env='' sp_setsid='' sp_tar='' sp_dd_counts_bytes='' sp_prefers_applets=''
  # Whether only the backend can start the helpers, whether to trace, and the size of a file of output.
  sp_launched='' sp_tracing='' sp_segment_bytes=''
  # Empty unless the sandbox has an idle timeout.
  sp_activity_file=''
  # This also gives sp_home its real path, where the guest was loaded through the link in /tmp.
  sp_load "$sp_home/$1/identity"
  sp_state=$sp_home/$1
}

# Fails once the generation's records have been removed, by a restore or by a command.
sp_generation_lives() {
  [ -s "$sp_state/identity" ]
}

# sp_become ROLE: the first step of a process of the guest that is a new shell.
sp_become() {
  sp_rename_self
  sp_load_identity "$sp_generation"
  sp_trace_as "$1"
}
