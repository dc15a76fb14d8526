# shellcheck shell=sh disable=SC2154 # The client sets `sp_request`.
# The job of a cell. It starts no program, which is what keeps a cell cheap: the server writes straight to this job's
# standard output. It exits with 3 if no server took the cell, and with 4 if the cell could not be handed over.
. ./find.sh

find_server || exit 3
watch_server
sp_cell=$sp_folder/$sp_server/cell.$$
printf %s "$sp_request" >"$sp_cell" || exit 4
# The server ends this wait with SIGPIPE, the one signal that a shell does not remark on. It answers on
# descriptor 5, because 1 is the inbox for a moment.
(
  read -r sp_waiter _ </proc/self/stat
  echo "$sp_waiter cell.$$" 1<>"$sp_folder/$sp_server/inbox"
  read -r _ <&3
) 5>&1
# The server removes a cell before it runs it.
[ -e "$sp_cell" ] || exit 0
rm -f "$sp_cell"
exit 3
