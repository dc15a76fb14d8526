# shellcheck shell=bash disable=SC2034
# What the scripts for Docker, Podman and Kubernetes share: their arguments, and an engine in namespaces of its own.
# Sourcing it takes ACTION and DIR off the arguments.

die() { echo "$(basename "$0" .sh): $*" >&2; exit 1; }
[ $# -ge 2 ] || { sed -n '2,/^set /s/^# \{0,1\}//p' "$0" >&2; exit 2; }
[ "$(id -u)" = 0 ] || die "must run as root"
SELF=$(readlink -f "$0")
ACTION=$1
DIR=$(readlink -m "$2")
shift 2
[ ${#DIR} -le 60 ] || die "DIR is longer than 60 characters"
PKG=$DIR/pkg
LIBS=$PKG/usr/lib/$(uname -m)-linux-gnu
# A relative name, which nests containers below the caller's own cgroup, so that its limits still bind them.
CGROUP=sandport-test-$(printf %s "$DIR" | cksum | cut -d' ' -f1)
export DOCKER_CONFIG=$DIR/cli
unset DOCKER_CONTEXT DOCKER_TLS_VERIFY DOCKER_CERT_PATH

cli() { "$PKG/usr/bin/docker" "$@"; }

# unpack PACKAGE...: downloads Debian's packages and unpacks them under PKG.
unpack() {
  mkdir -p "$DIR/debs" "$PKG"
  (
    cd "$DIR/debs" || exit
    apt-get -qq download "$@" 2>"$DIR/apt.log" || { apt-get -qq update && apt-get -qq download "$@"; } 2>>"$DIR/apt.log"
  ) || die "could not download the packages: see $DIR/apt.log"
  for deb in "$DIR"/debs/*.deb; do dpkg -x "$deb" "$PKG"; done
  rm -r "$DIR/debs"
}

# unpack_newer SUITE PACKAGE...: lays a later Debian release's packages over PKG, using apt state kept under DIR.
unpack_newer() {
  local suite=$1 apt=$DIR/apt mirror
  shift
  mirror=$(apt-get indextargets --format "\$(REPO_URI)" 'Label: Debian' 'Codename: bookworm' | sed -n 1p)
  mkdir -p "$apt"/{lists/partial,cache,none,debs}
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main" >"$apt/sources.list"
  local options=(-qq -o "Dir::Etc::SourceList=$apt/sources.list" -o "Dir::Etc::SourceParts=$apt/none"
    -o "Dir::State::Lists=$apt/lists" -o "Dir::Cache=$apt/cache")
  (cd "$apt/debs" && apt-get "${options[@]}" update && apt-get "${options[@]}" download "$@") 2>>"$DIR/apt.log" ||
    die "could not download from $suite: see $DIR/apt.log"
  for deb in "$apt"/debs/*.deb; do dpkg -x "$deb" "$PKG"; done
  rm -r "$apt"
}

started_at() { sed 's/.*) //' "/proc/$1/stat" 2>/dev/null | awk '$1 != "Z" { print $20 }'; }

# Prints the pid of the namespaces' first process. The start time guards against a reused pid.
engine_pid() {
  local pid born
  [ -f "$DIR/engine.pid" ] && read -r pid born <"$DIR/engine.pid" &&
    [ -n "$born" ] && [ "$(started_at "$pid")" = "$born" ] && echo "$pid"
}

# Runs the script's own `_inside` as the first process of new mount, network and pid namespaces.
start_engine() {
  setsid -f env -i PATH="$PATH" unshare --mount --net --pid --fork bash "$SELF" _inside "$DIR" </dev/null >"$DIR/engine.log" 2>&1
}

# The first step of `_inside`. /proc is still the caller's at this point.
enter_namespaces() {
  local pid
  read -r pid _ </proc/self/stat
  [ $$ = 1 ] || die "internal subcommand"
  echo "$pid $(started_at "$pid")" >"$DIR/engine.pid"
  mount -t proc proc /proc
  mount -t tmpfs tmpfs /run
  "$PKG/bin/busybox" ip link set lo up
}

await_engine() {
  for _ in $(seq 150); do cli version >/dev/null 2>&1 && return; sleep 0.2; done
  tail -n 20 "$DIR/engine.log" >&2
  die "the engine did not start"
}

stop_engine() {
  local pid
  pid=$(engine_pid) || return 0
  kill -TERM "$pid"
  for _ in $(seq 100); do engine_pid >/dev/null || return 0; sleep 0.1; done
  # Ending the first process of a pid namespace ends everything in it.
  kill -KILL "$pid"
  sleep 1
}

# run_beside_engine [--] CMD...: becomes CMD, in the engine's network namespace.
run_beside_engine() {
  local pid
  [ "${1:-}" != -- ] || shift
  [ $# -gt 0 ] || die "run needs a command"
  pid=$(engine_pid) || die "the engine is not running: use 'up' first"
  exec nsenter --target "$pid" --net -- "$@"
}
