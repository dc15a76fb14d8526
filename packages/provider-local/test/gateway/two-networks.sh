# shellcheck shell=sh
# Runs a command in a network whose only neighbour is 192.0.2.2, alias far.test and other.test. Both serve FOLDER/site.
#
#   unshare -Urnm sh two-networks.sh FOLDER NODE ARGUMENTS...
set -e
cd "$1"
shift

far() { nsenter --net=far.net "$@"; }

: >far.net
unshare --net=far.net true
ip link set lo up
far ip link add far type veth peer name near netns $$
ip address add 192.0.2.1/24 dev near
ip link set near up
far ip address add 192.0.2.2/24 dev far
far ip link set far up

printf '127.0.0.1 localhost disguised.test\n192.0.2.2 far.test other.test\n' >hosts
mount --bind hosts /etc/hosts

# The servers must not take the messages that are meant for the command.
serve() { exec env -u NODE_CHANNEL_FD setpriv --pdeathsig KILL "$@" 3>&-; }
serve "$1" server.cjs near.up &
near=$!
serve nsenter --net=far.net "$1" server.cjs far.up &
until [ -e near.up ] && [ -e far.up ]; do
  kill -0 "$near"
  kill -0 $!
  sleep 0.05
done
exec "$@"
