# Makes a new or restored machine a sandbox. A snapshot may come from any release, and go to any. So `claims`, and a
# generation's `environment`, `identity` and sp_tag_prefix, are stored formats.

# sp_op_init RANDOM LABEL WORKDIR READY LAUNCHED ENVIRONMENT SUPERSEDED TRACING
sp_op_init() {
  local problem
  if [ -n "$7" ] && sp_find_generation && [ "$sp_generation" = "$7" ]; then
    printf '%s\n' "(restarted) $7" >"$sp_home/claims"
  fi
  if ! sp_find_generation && ! problem=$(sp_mint "$@" 2>&1) && ! sp_find_generation; then
    sp_fail "$problem"
    return
  fi
  sp_find_generation
  sp_enter || return
  sp_note_activity
  sp_end_ancestors
  if [ -n "$sp_launched" ] || sp_ensure_helpers; then sp_op_identify; else sp_frame dormant; fi
}

# For a subshell. Prepares a whole generation, and only then claims the sandbox for it. The caller's randomness is
# mixed in because restored machines may share the kernel's.
sp_mint() {
  local random=''
  read -r random </proc/sys/kernel/random/uuid || random=$(head -c 9 /dev/urandom | base64)
  sp_generation=${random%%[!0-9A-Za-z]*}$1
  sp_state=$sp_home/$sp_generation
  sp_make_records || return
  if [ -n "$3" ]; then { [ -d "$3" ] || mkdir -p "$3"; } && cd "$3" || return; fi
  sp_find_ancestors
  [ -z "$sp_ancestors" ] || cat "${sp_ancestors%% *}/environment" >"$sp_state/environment" || return
  printf '%s\n' "$6" >>"$sp_state/environment" || return
  if [ "$4" = 0 ]; then sp_op_setting_up; else true >"$sp_state/ready"; fi
  sp_describe_machine "$@" >"$sp_state/identity" && echo "$sp_sandbox $sp_generation" >>"$sp_home/claims"
}

sp_make_records() {
  local name log=0
  set -- "$sp_state"
  for name in verdicts runs endings output spool reserve trash wakeups stamps workers; do set -- "$@" "$sp_state/$name"; done
  mkdir "$@" && mkfifo "$sp_state/watchdog" "$sp_state/cleaner" && true >"$sp_state/journal" || return
  while [ "$log" -lt "$sp_verdict_logs" ]; do
    echo >"$sp_state/verdicts/$log" || return
    log=$((log + 1))
  done
}

# Takes init's arguments, and prints what sp_load_identity reads.
sp_describe_machine() {
  sp_read_machine
  sp_assign sp_home "$sp_home"
  sp_assign sp_minted_for "$sp_sandbox $sp_machine"
  sp_assign sp_label "$2"
  sp_assign sp_launched "$5"
  sp_assign sp_tracing "$8"
  sp_assign sp_activity_file "${SANDPORT_ACTIVITY_FILE-}"
  sp_assign sp_tag_prefix "$((10000 + 0x${1%"${1#??????}"} % 80000))"
  # A 128th of the free disk, between 256 KiB and 16 MiB.
  sp_measure_disk
  sp_assign sp_segment_bytes $((sp_free_kib < 32768 ? 262144 : sp_free_kib > 2097152 ? 16777216 : sp_free_kib * 8))
  sp_describe_user
  sp_describe_programs
}

sp_describe_user() {
  local home="$HOME" temporary="${TMPDIR:-/tmp}" user="$USER"
  [ -d "$home" ] && [ -w "$home" ] && [ "$home" != / ] || home=/tmp/home
  [ -d "$temporary" ] && [ -w "$temporary" ] || temporary=/tmp
  [ -n "$user" ] || user=$(id -un 2>/dev/null)
  sp_assign sp_workdir "$PWD"
  sp_assign sp_default_home "$home"
  sp_assign sp_default_tmp "$temporary"
  sp_assign sp_default_user "${user:-sandbox}"
}

sp_describe_programs() {
  local tool found
  # The installer has put a stand-in in the guest's folder for a setsid or a tar that the image lacks.
  for tool in sh setsid tar env; do
    sp_find_program "$tool" "$PATH:$sp_home"
    sp_assign "sp_$tool" "$sp_program"
  done
  { PATH=/nowhere "$sp_program" true || (PATH=/nowhere exec true); } 2>/dev/null && found=1 || found=''
  sp_assign sp_prefers_applets "$found"
  sp_find_program bash "$PATH" || sp_program=''
  sp_assign sp_bash "$sp_program"
  dd iflag=skip_bytes,count_bytes count=0 status=none </dev/null 2>/dev/null && found=1 || found=''
  sp_assign sp_dd_counts_bytes "$found"
}

# sp_assign NAME VALUE
sp_assign() {
  local rest="$2" quoted=''
  while [ "${rest#*\'}" != "$rest" ]; do
    quoted="$quoted${rest%%\'*}'\\''" rest=${rest#*\'}
  done
  printf "%s='%s'\n" "$1" "$quoted$rest"
}

# Sets sp_ancestors to the folders of the generations that came with a snapshot, which may have kept them in /tmp.
sp_find_ancestors() {
  local home generation _
  sp_ancestors=''
  for home in "$sp_home" "/tmp/${sp_home##*/}"; do
    if [ ! -r "$home/claims" ] || [ -L "$home" ]; then continue; fi
    while read -r _ generation; do
      [ "$generation" = "$sp_generation" ] || [ ! -s "$home/$generation/identity" ] ||
        sp_ancestors="$sp_ancestors$home/$generation "
    done <"$home/claims"
  done
}

sp_end_ancestors() {
  local folder link="/tmp/${sp_home##*/}"
  sp_find_ancestors
  for folder in $sp_ancestors; do sp_end_generation "$folder"; done
  [ ! -e "$link" ] || [ "$link" -ef "$sp_home" ] || rm -rf "$link"
  sp_link_home
}

# sp_end_generation FOLDER: a snapshot may bring back running processes. Those of the guest and of its jobs are tagged.
sp_end_generation() {
  local prefix
  prefix=$(sp_load "$1/identity" && echo "$sp_tag_prefix") || return
  # Its helpers stop starting runs once this is gone.
  rm -f "$1/identity"
  sp_end_tagged "$prefix"
  rm -rf "$1"
}

# sp_end_tagged PREFIX
sp_end_tagged() {
  local prefix="$1" list process found=1 rounds=0
  while [ -n "$found" ] && [ $((rounds += 1)) -le 20 ]; do
    found=''
    sp_list_processes ''
    for list in $sp_filed; do
      case $list in sp_filed_"$prefix"??????????) sp_get "$list" ;; *) continue ;; esac
      for process in $sp_value; do kill -KILL "${process%:*}" && found=1; done
    done
  done
}
