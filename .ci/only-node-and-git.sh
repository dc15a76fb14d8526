#!/usr/bin/env bash
# Runs a command as on a newcomer's machine: Debian's required programs, Node and git, and no other, by any path.
# It needs root, and changes nothing outside a mount namespace of its own.
#
#   .ci/only-node-and-git.sh npx vitest run tests/guest
set -euo pipefail

# Real paths, since dpkg lists some under /bin and awk is a link to one of several programs.
kept_programs() {
  dpkg-query --show --showformat '${db:Status-Status} ${Priority} ${Essential} ${binary:Package}\n' |
    awk '$1 == "installed" && ($2 == "required" || $3 == "yes") { print $NF }' |
    xargs dpkg --listfiles git | grep -E '^(/usr)?/s?bin/.' | xargs realpath --canonicalize-missing
  realpath /usr/bin/awk "$layer"/bin/*
}

# In an overlay, a character device 0:0 in the upper layer says that there is no such file.
hide_programs() {
  local -A kept
  local path folder
  while read -r path; do kept[$path]=1; done < <(kept_programs)
  for folder in /usr/{,local/}{bin,sbin}; do
    mkdir -p "$layer$folder"
    for path in "$folder"/*; do
      if [ -e "$path" ] && [ -z "${kept[$(realpath "$path")]-}" ]; then mknod "$layer$path" c 0 0; fi
    done
  done
  mount -t overlay -o "ro,lowerdir=$layer/usr:/usr" overlay /usr
}

if [ "${1-}" != --inside ]; then
  layer=$(mktemp -d)
  trap 'rmdir "$layer"' EXIT
  unshare --mount --propagation private "$0" --inside "$layer" "$@"
  exit
fi

layer=$2
shift 2
mount -t tmpfs -o mode=755 tmpfs "$layer"
mkdir "$layer/bin"
for program in node npm npx; do ln -s "$(realpath "$(command -v "$program")")" "$layer/bin/$program"; done
hide_programs

export PATH=$layer/bin:/usr/sbin:/usr/bin
hash -r
for program in busybox bwrap curl docker ip openssl python3 shellcheck; do
  if command -v "$program"; then
    echo "$program could not be hidden." >&2
    exit 1
  fi
done
# With CI set, a test that lacks its program would fail instead of skipping.
exec env -u CI -u SANDPORT_TEST_NODE22 DOCKER_HOST= "$@"
