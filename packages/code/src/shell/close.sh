# shellcheck shell=sh disable=SC2154 # find.sh sets `sp_server`.
# Ends a context's server, and waits until it has gone.
. ./find.sh

find_server || exit 0
watch_server
kill -TERM "$sp_server"
read -r _ <&3
exit 0
