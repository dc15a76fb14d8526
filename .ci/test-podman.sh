#!/usr/bin/env bash
# A private, real Podman for tests: Debian 12's, rootless, behind its Docker-compatible socket. No registry needed.
# Needs Debian 12, root and apt's package source. Packages are unpacked under DIR, not installed.
#
#   test-podman.sh up DIR              fetch, start, import the images; safe to repeat
#   test-podman.sh run DIR -- CMD...   run CMD in the engine's network namespace, DOCKER_HOST set
#   test-podman.sh down DIR            remove all containers and stop; DIR stays as a cache
#
# Images: sandport-test/busybox, sandport-test/redis, sandport-test/git.
# Podman runs as `nobody`, who must be able to reach DIR. So does CMD, so that Podman can mount the folders that it
# makes; it keeps the right to read and write any file, for the checkout's sake.
#
# The engine has its own mount, network and pid namespaces, so the host's files and firewall stay as they are.
# It has no route out, and nor has a command under `run`: install npm packages first.
set -euo pipefail

# shellcheck source=.ci/engine/common.sh
. "$(dirname "$0")/engine/common.sh"
# shellcheck source=.ci/engine/images.sh
. "$(dirname "$0")/engine/images.sh"

export DOCKER_HOST=unix://$DIR/home/podman.sock
AS_NOBODY=(setpriv --reuid=nobody --regid=nogroup --clear-groups)
# docker.io is here for its client alone.
PACKAGES=(podman conmon runc netavark slirp4netns uidmap golang-github-containers-common tini catatonit docker.io
  libsubid4 libgpgme11 libassuan0 libdevmapper1.02.1 libseccomp2 libglib2.0-0 libslirp0
  iptables libip4tc2 libip6tc2 libxtables12 libnftnl11 libmnl0 libnetfilter-conntrack3 libnfnetlink0)

fetch() {
  [ ! -e "$PKG/.done" ] || return 0
  unpack "${PACKAGES[@]}" "${IMAGE_PACKAGES[@]}"
  mkdir -p "$PKG/etc/containers"
  echo nobody:200000:65536 | tee "$PKG/etc/subuid" >"$PKG/etc/subgid"
  cat >"$PKG/etc/containers/containers.conf" <<END
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "file"
END
  # The test registry speaks plain HTTP.
  printf '[[registry]]\nlocation = "127.0.0.1"\ninsecure = true\n' >"$PKG/etc/containers/registries.conf"
  ln -sf xtables-nft-multi "$PKG/usr/sbin/iptables"
  ln -sf xtables-nft-multi "$PKG/usr/sbin/ip6tables"
  touch "$PKG/.done"
}

inside() {
  enter_namespaces
  # Podman looks for its helpers and its user's id ranges at fixed paths.
  mount -t overlay overlay -o "lowerdir=$PKG/etc:/etc" /etc
  mount -t overlay overlay -o "lowerdir=$PKG/usr:/usr" /usr
  # slirp4netns needs the mode that udev gives this device, and a bare machine has no udev.
  mount -t tmpfs tmpfs /dev/net
  mknod -m 666 /dev/net/tun c 10 200
  mount -t tmpfs tmpfs /dev/shm
  install -d -o nobody -g nogroup -m 700 /run/podman-user "$DIR/home"
  cd "$DIR/home"
  export HOME=$DIR/home XDG_RUNTIME_DIR=/run/podman-user STORAGE_DRIVER=overlay PATH=/usr/sbin:/usr/bin
  exec tini-static -- "${AS_NOBODY[@]}" podman system service --time=0 "$DOCKER_HOST"
}

up() {
  mkdir -p "$DIR"
  fetch
  engine_pid >/dev/null || start_engine
  await_engine
  import_images busybox redis git
  echo "test-podman: ready at $DOCKER_HOST" >&2
}

down() {
  if engine_pid >/dev/null; then cli ps -aq 2>/dev/null | xargs -r "$PKG/usr/bin/docker" rm -fv >/dev/null 2>&1 || true; fi
  stop_engine
  rm -f "$DIR/engine.pid" "$DIR/home/podman.sock"
}

case $ACTION in
  up) up ;;
  down) down ;;
  run)
    [ "${1:-}" != -- ] || shift
    [ $# -gt 0 ] || die "run needs a command"
    export HOME=$DIR/home TEST_DOCKER_SUITE=podman
    run_beside_engine "${AS_NOBODY[@]}" --inh-caps=+dac_override --ambient-caps=+dac_override -- "$@"
    ;;
  _inside) inside ;;
  *) die "unknown subcommand: $ACTION" ;;
esac
