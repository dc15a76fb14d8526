#!/usr/bin/env bash
# A private, real, single-node Kubernetes cluster (runc and gVisor) for tests. No container registry needed.
# Needs Debian 12 with cgroup v1, root, apt's package source, micromamba, node and Debian's python3.
# Packages are unpacked under DIR, not installed.
#
#   test-kubernetes.sh download DIR        fetch the programs and build the images; `up` does it if need be
#   test-kubernetes.sh up DIR              start; safe to repeat
#   test-kubernetes.sh run DIR -- CMD...   run CMD in the cluster's network namespace, with kubectl, KUBECONFIG and
#                                          SANDPORT_TEST_CLUSTER, without which no test touches a cluster
#   test-kubernetes.sh restart-api DIR     kill the API server, and wait for the next one
#   test-kubernetes.sh down DIR            stop, and forget every object; DIR stays as a cache
#
# Images: sandport-test/busybox, /node and /python (bash, dash, coreutils, and the host's own). Every pull, whatever
#   registry it names, goes to http://127.0.0.1:5000 in the cluster's network namespace, for a test to answer.
# Runtimes: runc (default); the RuntimeClass `gvisor`, which uses the kernel's network stack in the pod's own
#   namespace: Debian's runsc refuses its built-in stack on Linux 6.11 and later. The node lacks the class `absent`.
# Access: KUBECONFIG is an administrator's, and so is http://127.0.0.1:8001. RBAC, Pod Security admission and
#   service-account tokens work, and a pod reaches the API server at the usual KUBERNETES_SERVICE_HOST.
# Network: kubernetes/policy-bridge.sh stands in for a plugin that enforces policies. There is no DNS or kube-proxy.
#
# The cluster has its own mount, network, pid, host name and cgroup namespaces, and changes no setting of the host.
# It has no route out, and nor has a command under `run`: install npm packages first.
# Keep DIR short (unix socket paths hold 107 bytes) and outside /run, /var/lib and /var/log, which the cluster
# cannot see. Logs are in DIR/log.
set -euo pipefail

# shellcheck source=.ci/engine/common.sh
. "$(dirname "$0")/engine/common.sh"
# shellcheck source=.ci/engine/images.sh
. "$(dirname "$0")/engine/images.sh"
# shellcheck source=.ci/kubernetes/configure.sh
. "$(dirname "$0")/kubernetes/configure.sh"
# shellcheck source=.ci/kubernetes/inside.sh
. "$(dirname "$0")/kubernetes/inside.sh"

case $DIR/ in // | /run/* | /var/lib/* | /var/log/*) die "DIR must not be /, or under /run, /var/lib or /var/log" ;; esac
PARTS=$(dirname "$SELF")/kubernetes
KUBE=$DIR/conda/bin
STATE=$DIR/state
PKI=$STATE/pki
NODE=sandport-test
NODE_IP=10.244.0.1
SERVICE_IP=10.96.0.1
IMAGES=(pause busybox node python)
export KUBECONFIG=$DIR/kubeconfig KUBECACHEDIR=$STATE/kubectl

# enter CMD...: run CMD where the cluster's own programs run.
enter() {
  local pid
  pid=$(engine_pid) || die "the cluster is not running: use 'up' first, or see $DIR/log"
  nsenter --target "$pid" --net --mount --pid -- "$@"
}

kubectl() { enter "$KUBE/kubectl" --request-timeout=10s "$@"; }

# await WHAT LOG CMD...: repeat CMD until it succeeds, for up to two minutes.
await() {
  local what=$1 log=$DIR/log/$2.log deadline=$((SECONDS + 120))
  shift 2
  until ("$@") >/dev/null 2>&1; do
    if [ $SECONDS -ge $deadline ] || [ -e "$STATE/ended" ]; then
      tail -n 20 "$DIR/log/cluster.log" "$log" >&2 || true
      die "$what did not become ready: see $DIR/log, then use 'down'"
    fi
    sleep 0.3
  done
}

fetch() {
  [ ! -e "$PKG/.done" ] || return 0
  command -v micromamba >/dev/null || die "needs micromamba"
  unpack runc tini busybox-static containernetworking-plugins libseccomp2
  unpack_newer trixie containerd runsc
  rm -rf "$DIR/conda"
  micromamba create -y -q -p "$DIR/conda" --override-channels -c conda-forge \
    kubernetes-server=1.34 kubernetes-client=1.34 etcd openssl >"$DIR/log/conda.log" 2>&1 ||
    die "could not download conda-forge's packages: see $DIR/log/conda.log"
  ln -sf "$KUBE/kubectl" "$DIR/bin/kubectl"
  touch "$PKG/.done"
}

# Builds DIR/images/NAME.tar, an image of one layer in the format of `docker save`.
build_image() {
  local name=$1 work=$DIR/images/work command
  [ ! -e "$DIR/images/$name.tar" ] || return 0
  build_root "$name" "$work/rootfs"
  tar -C "$work/rootfs" -cf "$work/layer.tar" .
  cat >"$work/config.json" <<END
{
  "architecture": "$(dpkg --print-architecture)",
  "os": "linux",
  "config": { "Env": ["PATH=/usr/local/bin:/usr/bin:/bin"], "Cmd": $command },
  "rootfs": { "type": "layers", "diff_ids": ["sha256:$(sha256sum <"$work/layer.tar" | cut -d' ' -f1)"] }
}
END
  cat >"$work/manifest.json" <<END
[{ "Config": "config.json", "Layers": ["layer.tar"], "RepoTags": ["sandport-test/$name:latest"] }]
END
  tar -C "$work" -cf "$work/image.tar" manifest.json config.json layer.tar
  mv "$work/image.tar" "$DIR/images/$name.tar"
  rm -rf "$work"
}

# A second caller waits for the first, so this can be started early in the background.
download() {
  mkdir -p "$DIR"/{bin,log}
  (
    flock 9
    fetch
    for name in "${IMAGES[@]}"; do build_image "$name"; done
  ) 9>"$DIR/download.lock"
}

node_ready() {
  [ "$(kubectl get node "$NODE" -o 'jsonpath={.status.conditions[?(@.type=="Ready")].status}{.spec.taints}')" = True ]
}

up() {
  local name
  # Under cgroup v2, a cgroup that holds the caller cannot hand controllers down to the pods.
  [ "$(stat -f -c %T /sys/fs/cgroup)" != cgroup2fs ] || die "needs a host with cgroup v1"
  download
  if ! engine_pid >/dev/null; then
    down
    configure
    own_cgroups >"$DIR/cgroups"
    setsid -f env -i PATH="$PATH" bash "$SELF" _launch "$DIR" </dev/null >"$DIR/log/cluster.log" 2>&1
  fi
  await containerd containerd enter test -S /run/containerd/containerd.sock
  if [ ! -e "$STATE/imported" ]; then
    for name in "${IMAGES[@]}"; do
      enter "$PKG/usr/bin/ctr" --namespace k8s.io images import "$DIR/images/$name.tar" >/dev/null
    done
    touch "$STATE/imported"
  fi
  await "the API server" api kubectl get --raw /readyz
  kubectl apply --validate=false -f - >/dev/null <<END
{ "apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": { "name": "gvisor" }, "handler": "runsc" }
{ "apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": { "name": "absent" }, "handler": "absent" }
END
  await "the default namespace" controllers kubectl get serviceaccount/default configmap/kube-root-ca.crt
  await "the node" kubelet node_ready
  echo "test-kubernetes: ready; KUBECONFIG is $KUBECONFIG" >&2
}

restart_api() {
  # shellcheck disable=SC2016 # the inner shell expands it
  enter bash -c 'kill -KILL "$(</run/api.pid)"'
  sleep 0.5
  await "the API server" api kubectl get --raw /readyz
}

remove_cgroups() {
  local parent status=0
  while read -r _ parent _; do
    [ ! -d "$parent/$CGROUP" ] || find "$parent/$CGROUP" -depth -type d -exec rmdir {} + || status=1
  done <"$DIR/cgroups"
  return $status
}

down() {
  local pid
  # Ending the first process of a pid namespace ends everything in it, and with that the mounts and the network.
  if pid=$(engine_pid); then
    kill -KILL "$pid"
    for _ in $(seq 300); do engine_pid >/dev/null || break; sleep 0.1; done
    if engine_pid >/dev/null; then die "process $pid did not end"; fi
  fi
  if [ -f "$DIR/cgroups" ]; then
    for _ in $(seq 50); do remove_cgroups 2>/dev/null && break; sleep 0.1; done
    remove_cgroups || die "could not remove the cgroups named $CGROUP"
  fi
  # Only in a DIR that `up` has filled.
  [ ! -e "$PKG/.done" ] || rm -rf "$STATE" "$KUBECONFIG" "$DIR/engine.pid" "$DIR/cgroups"
}

case $ACTION in
  download) download ;;
  up) up ;;
  down) down ;;
  restart-api) restart_api ;;
  run)
    export SANDPORT_TEST_CLUSTER=$DIR PATH=$DIR/bin:$PATH
    run_beside_engine "$@"
    ;;
  _launch) launch ;;
  _inside) inside ;;
  *) die "unknown subcommand: $ACTION" ;;
esac
