#!/usr/bin/env bash
# Checks the limits of local:namespaces on cgroup v2, as root and as ordinary users, in the emulated machine of
# test-vm.sh. No cgroup of this machine is touched. It takes several minutes, and is no part of .ci/run.
set -euo pipefail
cd "$(dirname "$0")/.."
vm=${TEST_VM_DIR:-/var/tmp/sandport-ci/vm}

# Outside any home folder, so that every user in the machine can read it.
bundle=$(mktemp -d /var/tmp/sandport-limits.XXXXXX)
trap 'rm -r "$bundle"' EXIT
npm run --silent embed
npx esbuild packages/provider-local/test/namespaces/limits-check.ts --bundle --platform=node --target=node20 --log-level=error \
  --outfile="$bundle/check.cjs"
cp "$(node -p process.execPath)" "$bundle/node"
chmod -R a+rX "$bundle"

[ -e "$vm/initrd" ] || .ci/test-vm.sh up "$vm"
# The machine runs its command in a chroot, where the kernel makes no user namespace. So that folder becomes the root.
# shellcheck disable=SC2016
.ci/test-vm.sh run "$vm" -- nsenter --target 1 --mount /bin/unshare -m /bin/sh -c \
  'cd /new && /bin/mount --move . / && exec /bin/chroot . "$@"' sh "$bundle/node" "$bundle/check.cjs"
