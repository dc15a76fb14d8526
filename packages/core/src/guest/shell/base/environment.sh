# A command's environment: the image's, then the sandbox's, then its own.

# docs/commands.md lists these.
sp_withhold_credentials() {
  unset AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN AWS_SECURITY_TOKEN AWS_BEARER_TOKEN_BEDROCK \
    AWS_WEB_IDENTITY_TOKEN_FILE AWS_CONTAINER_CREDENTIALS_FULL_URI AWS_CONTAINER_CREDENTIALS_RELATIVE_URI \
    AWS_CONTAINER_AUTHORIZATION_TOKEN AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE \
    GOOGLE_APPLICATION_CREDENTIALS GOOGLE_OAUTH_ACCESS_TOKEN CLOUDSDK_AUTH_ACCESS_TOKEN
}

sp_prepare_environment() {
  export HOME="$sp_default_home" TMPDIR="$sp_default_tmp" TMP="$sp_default_tmp" TEMP="$sp_default_tmp" PATH
  # Without it, bash starts by looking the user up.
  export SHELL="${SHELL:-${sp_bash:-$sp_sh}}"
  unset CDPATH
}

# Applies the sandbox's environment, or with sp_isolated only its PATH.
sp_inherit() {
  unset OLDPWD
  [ -z "$sp_isolated" ] || sp_set PATH "$PATH"
  sp_only=${sp_isolated:+PATH}
  # shellcheck source=/dev/null
  . "$sp_state/environment"
  sp_only=''
}

# sp_set NAME VALUE. A name that means something to this shell or to env is held back, and set by env at the exec.
sp_set() {
  [ "${sp_only:-$1}" = "$1" ] || return 0
  [ "$1" != PATH ] || sp_search_path=$2
  if [ -n "$sp_isolated" ] || sp_is_delicate "$1"; then
    eval "sp_late_$1=\$2"
    sp_late="$sp_late $1"
  else
    export "$1=$2"
  fi
}

sp_unset() {
  [ "$1" != PATH ] || sp_search_path=/bin:/usr/bin
  unset "sp_late_$1"
  case $1 in sp_* | IFS) ;; *) command unset "$1" ;; esac
}

sp_is_delicate() {
  case $1 in
  sp_* | LD_* | BASH* | EPOCH* | PS[0-4] | _ | IFS | OPTIND | UID | EUID | PPID | GROUPS | SHELLOPTS | SHLVL) ;;
  RANDOM | SRANDOM | SECONDS | LINENO | FUNCNAME | FUNCNEST | HISTCMD | DIRSTACK | PIPESTATUS | TMOUT) ;;
  *) return 1 ;;
  esac
}

# sp_resolve_path PATH: sets sp_path to an absolute path, which no tool can take for an option.
sp_resolve_path() {
  case $1 in
  /*) sp_path=$1 ;;
  \~ | \~/*)
    sp_path=$(sp_print_home)
    sp_path=${sp_path%.}${1#\~}
    ;;
  *) sp_path=${sp_workdir%/}/$1 ;;
  esac
}

# The dot keeps a final newline from being dropped.
sp_print_home() {
  HOME=$sp_default_home sp_only=HOME sp_isolated=''
  # shellcheck source=/dev/null
  . "$sp_state/environment"
  printf %s. "$HOME"
}

# For an environment too long to travel with init.
sp_file_set_environment() {
  sp_payload >>"$sp_state/environment"
}
