#!/bin/bash
# Debian has no containerd shim for gVisor, so runc's shim runs this in place of runc.
# The pause container stays with runc. The others are shown to runsc as containers that stand alone.
previous='' root='' killing=''
for argument; do
  case $previous in
    --root) root=$argument ;;
    --bundle)
      ! grep -q '"io.kubernetes.cri.container-type":"sandbox"' "$argument/config.json" || exec runc "$@"
      sed -i 's/"io.kubernetes.cri.container-type"/"container-type"/' "$argument/config.json"
      ;;
  esac
  [ ! -f "$root/$argument/state.json" ] || exec runc "$@"
  [ "$argument" != kill ] || killing=1
  previous=$argument
done
[ -n "$killing" ] || exec runsc --network=host "$@"
# The shim knows only runc's words for "already ended". Given runsc's, a pod would stay Terminating for ever.
set -o pipefail
runsc "$@" 2>&1 | sed 's/sandbox is not running/container not running/' >&2
