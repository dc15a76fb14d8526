#!/bin/sh
# Becomes one of the long-lived shells, after a line that says "ready" or why not. $1 is the sandbox's egress rule.
# It follows the text of egress/reach-api-server.sh.

# Some network plugins apply a policy only seconds after its pod has started.
if [ "$1" = deny ] && [ ! -e /dev/shm/.sandport-egress-denied ]; then
  for pause in 1 1 1 1 1 ''; do
    reach_api_server
    case $? in
      1) break ;;
      2) echo untestable && exit ;;
    esac
    [ -n "$pause" ] || { echo unenforced && exit; }
    sleep "$pause"
  done
  true >/dev/shm/.sandport-egress-denied
fi

[ -d /var/tmp ] || { mkdir -p /var/tmp && chmod 1777 /var/tmp; }
# Commands start in the image's WORKDIR, if it has one that their user can write.
if [ "$PWD" = / ] || [ ! -w . ]; then
  for place in /workspace "${HOME%/}" /tmp/workspace; do
    mkdir -p "$place" && [ -w "$place" ] && cd "$place" && break
  done
fi
unset OLDPWD
echo ready
# containerd closes a process's input once nothing holds its standard error open. So a parent stays behind to hold it,
# with a name and a command line like the guest's own, which `pkill` does not match.
export SANDPORT_SCRIPT='printf SANDPORT >/proc/self/comm; /bin/sh; exit'
exec /bin/sh -c 'eval "unset SANDPORT_SCRIPT; $SANDPORT_SCRIPT"'
