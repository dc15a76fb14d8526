#!/usr/bin/env bash
# Every test that needs a Kubernetes cluster, on one of its own. Needs Debian 12 with cgroup v1, root, micromamba,
# and for `run`, `npm ci`.
#
#   check-kubernetes.sh download DIR   only fetch; it may run in the background while other work goes on
#   check-kubernetes.sh run DIR        fetch if need be, start the cluster, test, and stop it
set -euo pipefail

[[ $# = 2 && $1 =~ ^(download|run)$ ]] || { sed -n '2,/^set /s/^# \{0,1\}//p' "$0" >&2; exit 2; }
folder=$(readlink -m "$2")
cd "$(dirname "$0")/.."

cluster() { .ci/test-kubernetes.sh "$1" "$folder" "${@:2}"; }

if [ ! -x /usr/bin/python3 ]; then
  apt-get -qq update
  DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 install -y --no-install-recommends python3 >/dev/null
fi
cluster download
[ "$1" = run ] || exit 0

# With CI set, a test that finds no cluster fails instead of skipping.
export CI=true
SECONDS=0
trap 'cluster down; echo "check-kubernetes: $SECONDS s after the downloads"' EXIT
cluster up
cluster run -- npx vitest run --typecheck.enabled=false packages/cli/test/kubernetes.test.ts
# Most of a case's time goes in waiting for the kubelet.
cluster run -- npm run --silent conformance -- --provider=kubernetes --variants --concurrency 12
