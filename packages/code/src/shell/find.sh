# shellcheck shell=sh disable=SC2154,SC2034 # The client sets `sp_context`, and the including script reads the rest.
# A context's folder has a log of claims, and a folder of named pipes for each claimant. The first claimant that still
# holds its pipe `alive` open is the server. Nothing is ever written to that pipe, so its readers wait for the server's end.

# /dev/shm outlasts a tidying of /tmp, has room when the disk has none, and is in no snapshot.
for sp_folder in /dev/shm /var/tmp /tmp; do [ ! -w "$sp_folder" ] || break; done
sp_folder=$sp_folder/.sandport-code-$sp_context

# Sets `sp_server` to its pid, and `sp_served` to its language.
find_server() {
  [ -e "$sp_folder/claims" ] || return
  while read -r sp_server sp_served; do
    # shellcheck disable=SC3013 # dash, bash and busybox all have it.
    [ "/proc/$sp_server/fd/3" -ef "$sp_folder/$sp_server/alive" ] && return
  done <"$sp_folder/claims"
  return 1
}

# Opens `alive` as descriptor 3. Without a writer of its own for that moment, it would hang if the server had just died.
watch_server() {
  # shellcheck disable=SC2094
  exec 4<>"$sp_folder/$sp_server/alive" 3<"$sp_folder/$sp_server/alive" 4>&-
}
