# A command's environment: the guest's defaults, then the image's, the sandbox's and its own.

# docs/commands.md lists these. A secret's placeholder is no credential.
sp_withhold_credentials() {
  for sp_credential in AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN AWS_SECURITY_TOKEN AWS_BEARER_TOKEN_BEDROCK \
    AWS_WEB_IDENTITY_TOKEN_FILE AWS_CONTAINER_CREDENTIALS_FULL_URI AWS_CONTAINER_CREDENTIALS_RELATIVE_URI \
    AWS_CONTAINER_AUTHORIZATION_TOKEN AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE \
    GOOGLE_APPLICATION_CREDENTIALS GOOGLE_OAUTH_ACCESS_TOKEN CLOUDSDK_AUTH_ACCESS_TOKEN; do
    eval "case \${$sp_credential-} in sandport-*-placeholder) ;; *) unset $sp_credential ;; esac"
  done
}

# The dispatcher does this once, for all the leaders that descend from it.
sp_export_defaults() {
  export HOME="$sp_default_home" TMPDIR="$sp_default_tmp" TMP="$sp_default_tmp" TEMP="$sp_default_tmp" PATH
  export USER="${USER:-$sp_default_user}" LANG="${LANG:-C.UTF-8}"
  # Output is a pipe, on which Python would hold its lines back.
  export PYTHONUNBUFFERED="${PYTHONUNBUFFERED-1}"
  # Without it, bash starts by looking the user up.
  export SHELL="${SHELL:-${sp_bash:-$sp_sh}}"
  unset CDPATH
}

# Applies the sandbox's environment, or with sp_isolated only its PATH. Sets sp_search_path and sp_late_names.
sp_inherit() {
  sp_search_path=$PATH sp_late_names=''
  unset OLDPWD
  [ -z "$sp_isolated" ] || sp_set PATH "$PATH"
  sp_only=${sp_isolated:+PATH}
  sp_load "$sp_state/environment"
  sp_only=''
}

# sp_set NAME VALUE. A name that means something to this shell or to env is held back, and set by env at the exec.
sp_set() {
  [ "${sp_only:-$1}" = "$1" ] || return 0
  [ "$1" != PATH ] || sp_search_path=$2
  if [ -n "$sp_isolated" ] || sp_is_delicate "$1"; then
    sp_put "sp_held_$1" "$2"
    sp_late_names="$sp_late_names $1"
  else
    export "$1=$2"
  fi
}

# sp_unset NAME
sp_unset() {
  [ "$1" != PATH ] || sp_search_path=/bin:/usr/bin
  unset "sp_held_$1"
  case $1 in sp_* | IFS) ;; *) command unset "$1" ;; esac
}

sp_is_delicate() {
  case $1 in
  sp_* | LD_* | BASH* | EPOCH* | PS[0-4] | _ | IFS | OPTIND | UID | EUID | PPID | GROUPS | SHELLOPTS | SHLVL) ;;
  RANDOM | SRANDOM | SECONDS | LINENO | FUNCNAME | FUNCNEST | HISTCMD | DIRSTACK | PIPESTATUS | TMOUT) ;;
  *) return 1 ;;
  esac
}
