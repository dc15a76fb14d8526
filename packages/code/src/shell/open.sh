# shellcheck shell=sh disable=SC2154 # The client sets `sp_language`, `sp_program`, `sp_flag` and `sp_bootstrap`.
# The job of a context. It becomes the server, unless there is one. The first line of its output says which.
. ./find.sh

give_way() {
  if [ "$sp_served" = "$sp_language" ]; then echo ready; else echo "taken $sp_served"; fi
  exit 0
}

! find_server || give_way
command -v "$sp_program" >/dev/null || {
  echo missing
  exit 1
}
sp_own=$sp_folder/$$
(umask 077 && rm -rf "$sp_own" && mkdir -p "$sp_own" && cd "$sp_own" && mkfifo alive inbox stdout stderr) || exit
exec 3<>"$sp_own/alive" 4<>"$sp_own/inbox"
echo "$$ $sp_language" >>"$sp_folder/claims" && find_server || exit
[ "$sp_server" = $$ ] || give_way
export SANDPORT_CONTEXT="$sp_own"
exec "$sp_program" "$sp_flag" "$sp_bootstrap"
