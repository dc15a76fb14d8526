# shellcheck shell=bash
# The certificates and settings of test-kubernetes.sh's cluster, made anew at each start.

# certificate NAME SUBJECT [OPTION...]: make NAME.key and NAME.crt. Without -CA it signs itself.
certificate() {
  "$KUBE/openssl" req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 365 \
    -keyout "$PKI/$1.key" -out "$PKI/$1.crt" -subj "$2" "${@:3}" 2>>"$DIR/log/openssl.log" ||
    die "could not make a certificate: see $DIR/log/openssl.log"
}

# kubeconfig NAME: print a self-contained kubeconfig for the holder of the certificate NAME.
kubeconfig() {
  cat <<END
apiVersion: v1
kind: Config
current-context: $NODE
clusters:
  - name: $NODE
    cluster:
      server: https://127.0.0.1:443
      certificate-authority-data: $(base64 -w0 "$PKI/ca.crt")
users:
  - name: $1
    user:
      client-certificate-data: $(base64 -w0 "$PKI/$1.crt")
      client-key-data: $(base64 -w0 "$PKI/$1.key")
contexts:
  - name: $NODE
    context:
      cluster: $NODE
      user: $1
      namespace: default
END
}

configure() {
  local signed=(-CA "$PKI/ca.crt" -CAkey "$PKI/ca.key" -addext 'basicConstraints=critical,CA:FALSE')
  install -d -m 700 "$STATE"
  mkdir -p "$PKI" "$STATE"/{cni,registries/_default,var-lib,var-log}
  certificate ca /CN=sandport-test-ca
  certificate tokens /CN=service-accounts
  certificate admin /O=system:masters/CN=admin "${signed[@]}"
  certificate node "/O=system:nodes/CN=system:node:$NODE" "${signed[@]}" -addext "subjectAltName=IP:$NODE_IP"
  certificate api /CN=kube-apiserver "${signed[@]}" \
    -addext "subjectAltName=IP:127.0.0.1,IP:$NODE_IP,IP:$SERVICE_IP,DNS:localhost,DNS:kubernetes.default.svc"
  (umask 077 && kubeconfig admin >"$KUBECONFIG")
  kubeconfig node >"$STATE/kubelet.kubeconfig"

  cat >"$STATE/containerd.toml" <<END
version = 2
root = "$STATE/containerd"
state = "/run/containerd"
disabled_plugins = ["io.containerd.internal.v1.opt", "io.containerd.snapshotter.v1.aufs"]
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "sandport-test/pause:latest"
  restrict_oom_score_adj = true
  disable_apparmor = true
  registry.config_path = "$STATE/registries"
  cni.bin_dir = "$PKG/usr/lib/cni"
  cni.conf_dir = "$STATE/cni"
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
  runtime_type = "io.containerd.runc.v2"
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runsc]
  runtime_type = "io.containerd.runc.v2"
  options.BinaryName = "$STATE/runsc"
END
  install "$PARTS/runsc.sh" "$STATE/runsc"
  install "$PARTS/policy-bridge.sh" "$PKG/usr/lib/cni/policy-bridge"
  # Without the empty table, containerd ignores the file and turns to the image's own registry.
  printf '%s\n' 'server = "http://127.0.0.1:5000"' '[host]' >"$STATE/registries/_default/hosts.toml"
  cat >"$STATE/cni/pods.conflist" <<END
{
  "cniVersion": "1.0.0",
  "name": "pods",
  "plugins": [{
    "type": "policy-bridge",
    "bridge": "cni0",
    "isDefaultGateway": true,
    "ipam": { "type": "host-local", "subnet": "${NODE_IP%.*}.0/16", "gateway": "$NODE_IP" }
  }]
}
END
  cat >"$STATE/kubelet.yaml" <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
authentication: { x509: { clientCAFile: "$PKI/ca.crt" } }
tlsCertFile: "$PKI/node.crt"
tlsPrivateKeyFile: "$PKI/node.key"
cgroupDriver: cgroupfs
failCgroupV1: false
failSwapOn: false
protectKernelDefaults: true # fail, rather than write a sysctl
makeIPTablesUtilChains: false
oomScoreAdj: 0
resolvConf: ""
volumePluginDir: /var/lib/kubelet/volume-plugins
imageGCHighThresholdPercent: 100 # a collected image could not be pulled again
kubeAPIQPS: 500
kubeAPIBurst: 1000
evictionHard: { memory.available: 100Mi }
END
}
