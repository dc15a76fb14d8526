# Finding programs and files.

# sp_find_program NAME SEARCH_PATH: sets sp_program.
sp_find_program() {
  local folder rest="$2:"
  case $1 in */*)
    sp_program=$1
    [ -f "$1" ] && [ -x "$1" ]
    return
    ;;
  esac
  while [ -n "$rest" ]; do
    folder=${rest%%:*} rest=${rest#*:}
    sp_program=${folder:-.}/$1
    [ -f "$sp_program" ] && [ -x "$sp_program" ] && return
  done
  sp_program=$1
  return 1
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

# For a subshell. The dot keeps a final newline from being dropped.
sp_print_home() {
  HOME=$sp_default_home sp_only=HOME sp_isolated=''
  sp_load "$sp_state/environment"
  printf %s. "$HOME"
}

# An earlier release looks for the guest in /tmp alone, and would take the sandbox for gone without this link.
sp_link_home() {
  [ -e "/tmp/${sp_home##*/}" ] || ln -s "$sp_home" /tmp/
}
