# shellcheck shell=bash
# Builds the test images from this machine's programs and the packages under PKG, so that no registry is needed.
# Like the public busybox image, they have no /var/tmp.

# shellcheck disable=SC2034
IMAGE_PACKAGES=(busybox-static redis-tools libjemalloc2 liblzf1 libatomic1)

# copy_libs ROOT FILE...: copy the shared libraries that the files need into ROOT.
copy_libs() {
  local root=$1 lib
  shift
  { LD_LIBRARY_PATH=$LIBS ldd "$@" 2>/dev/null || true; } |
    awk '/^\t/ { for (i = 1; i <= NF; i++) if ($i ~ /^\//) print $i }' | sort -u |
    while read -r lib; do install -D "$lib" "$root${lib#"$PKG"}"; done
}

add_programs() {
  local root=$1
  shift
  cp -L --remove-destination "$@" "$root/usr/bin/"
  copy_libs "$root" "$@"
}

add_shell_tools() {
  local programs
  mapfile -t programs < <(dpkg -L bash dash coreutils findutils grep sed tar gzip | grep -E '^(/usr)?/bin/[^/]+$')
  add_programs "$1" "${programs[@]}" /usr/bin/setsid
}

add_busybox() {
  cp "$PKG/bin/busybox" "$1/usr/bin/"
  for applet in $("$PKG/bin/busybox" --list); do
    [ -e "$1/usr/bin/$applet" ] || ln -s busybox "$1/usr/bin/$applet"
  done
}

# build_root NAME ROOT: fills ROOT with an image's files, and sets `command` to its CMD.
build_root() {
  local name=$1 root=$2
  command='["sh"]'
  rm -rf "$root"
  mkdir -p "$root"/{usr/bin,usr/lib,usr/lib64,etc,root,tmp,home/user,data}
  for d in bin lib lib64; do ln -s "usr/$d" "$root/$d"; done
  chmod 1777 "$root/tmp"
  chown 1000:1000 "$root/home/user"
  printf '%s\n' root:x:0:0::/root:/bin/sh user:x:1000:1000::/home/user:/bin/sh >"$root/etc/passwd"
  printf '%s\n' root:x:0: user:x:1000: >"$root/etc/group"
  case $name in
    busybox) add_busybox "$root" ;;
    pause) # holds a pod's namespaces, as the usual one does
      add_busybox "$root"
      cp "$PKG/usr/bin/tini-static" "$root/usr/bin/"
      command='["tini-static","--","sleep","2147483647"]'
      ;;
    python)
      [ -x /usr/bin/python3 ] || die "the python image needs Debian's python3 package"
      add_shell_tools "$root"
      add_programs "$root" /usr/bin/python3
      local stdlib
      stdlib=/usr/lib/$(basename "$(readlink -f /usr/bin/python3)")
      tar -C / -c --exclude=test --exclude='config-*' "${stdlib#/}" | tar -C "$root" -x
      copy_libs "$root" "$stdlib"/lib-dynload/*.so
      ;;
    node)
      add_shell_tools "$root"
      add_programs "$root" "$(node -p process.execPath)"
      ;;
    git)
      add_busybox "$root"
      add_programs "$root" /usr/bin/git
      ;;
    redis)
      add_busybox "$root"
      add_programs "$root" "$PKG/usr/bin/redis-cli" "$PKG/usr/bin/redis-check-rdb"
      mv "$root/usr/bin/redis-check-rdb" "$root/usr/bin/redis-server" # one binary, role chosen by name
      command='["redis-server","--protected-mode","no"]'
      ;;
  esac
}

import_image() {
  local name=$1 root=$DIR/rootfs command
  cli image inspect "sandport-test/$name" >/dev/null 2>&1 && return
  build_root "$name" "$root"
  tar -C "$root" -c . | cli import -c 'ENV PATH=/usr/local/bin:/usr/bin:/bin' -c "CMD $command" - "sandport-test/$name" >/dev/null
  rm -rf "$root"
}

import_images() {
  local name
  for name; do import_image "$name"; done
}
