# shellcheck shell=bash
# The namespaces of test-kubernetes.sh's cluster, and the programs that run in them.

# What the kubelet insists on. It is shown these values in plain files, so it never writes the host's.
KUBELET_SYSCTLS=(vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1
  kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000)
# Those that pods, Jobs, namespaces and quotas need.
CONTROLLERS=job,ttl-after-finished,garbagecollector,podgc,namespace,resourcequota,serviceaccount
CONTROLLERS+=,root-ca-cert-publisher,nodelifecycle,clusterrole-aggregation

# Prints the directory of this process's cgroup in each mounted hierarchy, then the type and options to mount it with.
own_cgroups() {
  local controllers path target
  while IFS=: read -r _ controllers path; do
    if [ -n "$controllers" ]; then
      target=$(findmnt -fn -o TARGET -t cgroup -O "$controllers") || continue
      echo "$target $target${path%/} cgroup $controllers"
    else
      target=$(findmnt -fn -o TARGET -t cgroup2) || continue
      echo "$target $target${path%/} cgroup2 rw"
    fi
  done </proc/self/cgroup
}

# Moves into a private cgroup below the caller's own, so its limits still bind, then makes the namespaces.
# The cluster sees that cgroup as the root, and so can make none outside it.
launch() {
  local parent type file
  trap 'touch "$STATE/ended"' EXIT
  while read -r _ parent type _; do
    mkdir -p "$parent/$CGROUP"
    for file in cpuset.cpus cpuset.mems; do
      if [ "$type" = cgroup ] && [ -f "$parent/$file" ]; then cat "$parent/$file" >"$parent/$CGROUP/$file"; fi
    done
    # By default the whole cluster would weigh as much as one process of the tests.
    [ ! -f "$parent/$CGROUP/cpu.shares" ] || echo 4096 >"$parent/$CGROUP/cpu.shares"
    echo $$ >"$parent/$CGROUP/cgroup.procs"
  done <"$DIR/cgroups"
  unshare --mount --net --pid --uts --ipc --cgroup --fork bash "$SELF" _inside "$DIR"
}

# keep NAME CMD...: run CMD in the background, and again whenever it ends.
keep() {
  local name=$1
  shift
  while :; do
    "$@" &
    echo $! >"/run/$name.pid"
    wait $! || true
    sleep 0.5
  done >"$DIR/log/$name.log" 2>&1 &
}

# Runs as the first process of the new namespaces; /proc is still the caller's at this point.
inside() {
  local target type options setting
  enter_namespaces
  export PATH=$PKG/usr/sbin:$PKG/usr/bin:$KUBE:/usr/sbin:/usr/bin:/sbin:/bin:$PKG/bin
  export GOGC=400 # memory for processor time
  mount --bind "$STATE/var-lib" /var/lib
  mount --bind "$STATE/var-log" /var/log
  while read -r target _ type options; do
    umount "$target"
    mount -t "$type" -o "$options" "$type" "$target"
  done <"$DIR/cgroups"
  for setting in "${KUBELET_SYSCTLS[@]}"; do
    target=$(mktemp -p /run)
    echo "${setting#*=}" >"$target"
    mount --bind "$target" "/proc/sys/${setting%=*}"
  done
  mount --make-rshared / # for the kubelet; the mounts were made private first, so nothing reaches the host

  local busybox=$PKG/bin/busybox
  "$busybox" hostname "$NODE"
  "$busybox" ip link add cni0 type bridge
  "$busybox" ip link set cni0 address 02:00:00:00:00:01 up # or it changes as pods come and go
  "$busybox" ip address add "$NODE_IP/16" dev cni0
  "$busybox" ip address add "$SERVICE_IP/32" dev lo # with port 443, this stands in for kube-proxy

  keep containerd containerd --config "$STATE/containerd.toml"
  keep etcd etcd --data-dir /run/etcd --listen-peer-urls http://127.0.0.1:2380 \
    --listen-client-urls http://127.0.0.1:2379 --advertise-client-urls http://127.0.0.1:2379
  keep api kube-apiserver --etcd-servers http://127.0.0.1:2379 --secure-port 443 --advertise-address "$NODE_IP" \
    --service-cluster-ip-range "${SERVICE_IP%.*}.0/24" --authorization-mode Node,RBAC \
    --enable-admission-plugins NodeRestriction --client-ca-file "$PKI/ca.crt" \
    --tls-cert-file "$PKI/api.crt" --tls-private-key-file "$PKI/api.key" \
    --service-account-issuer https://kubernetes.default.svc \
    --service-account-key-file "$PKI/tokens.crt" --service-account-signing-key-file "$PKI/tokens.key" \
    --kubelet-preferred-address-types InternalIP --kubelet-certificate-authority "$PKI/ca.crt" \
    --kubelet-client-certificate "$PKI/admin.crt" --kubelet-client-key "$PKI/admin.key"
  (
    until "$KUBE/kubectl" get --raw /readyz >/dev/null 2>&1; do sleep 0.3; done
    keep controllers kube-controller-manager --kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port 0 \
      --root-ca-file "$PKI/ca.crt" --service-account-private-key-file "$PKI/tokens.key" \
      --kube-api-qps 500 --kube-api-burst 1000 --controllers "$CONTROLLERS"
    keep admin "$KUBE/kubectl" proxy --port 8001
    keep scheduler kube-scheduler --kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port 0
    keep kubelet kubelet --config "$STATE/kubelet.yaml" --kubeconfig "$STATE/kubelet.kubeconfig" --node-ip "$NODE_IP"
  ) &
  exec tini-static -- sleep infinity
}
