#!/bin/bash
# A network plugin for the test cluster: the usual bridge, and then a routing rule that cuts off a pod which a
# NetworkPolicy selects. It knows only policies that allow nothing and select by at most one label.
# The start of a namespace's name says which kind of cluster to play:
#   unenforced-   stores policies and ignores them
#   dropping-     loses packets, where the others refuse them
#   late-         applies a policy two seconds after the pod has started
set -eu
"$(dirname "$0")/bridge"
[ "$CNI_COMMAND" = ADD ] || exit 0
exec >&2

[[ $CNI_ARGS =~ K8S_POD_NAMESPACE=([^;]+) ]] && namespace=${BASH_REMATCH[1]}
[[ $CNI_ARGS =~ K8S_POD_NAME=([^;]+) ]] && pod=${BASH_REMATCH[1]}
[[ $namespace != unenforced-* ]] || exit 0

ask() { busybox wget -q -Y off -O - "http://127.0.0.1:8001/$1?pretty=false"; }
in_pod() { nsenter --net="$CNI_NETNS" busybox ip "$@"; }

policies=$(ask "apis/networking.k8s.io/v1/namespaces/$namespace/networkpolicies")
manifest=$(ask "api/v1/namespaces/$namespace/pods/$pod")
selector='"podSelector":\{("matchLabels":\{([^}]*)\})?\},"policyTypes":\[[^]]*"Egress"(.*)'
selected=''
while [[ $policies =~ $selector ]]; do
  policies=${BASH_REMATCH[3]}
  [[ $manifest != *"${BASH_REMATCH[2]}"* ]] || selected=1
done
[ -n "$selected" ] || exit 0

cut_off() {
  in_pod route add "$@" table 7
  in_pod rule add pref 100 table 7
}

case $namespace in
  dropping-*) cut_off default via 10.244.255.254 ;; # an address that nobody has
  late-*) { sleep 2 && cut_off prohibit default; } </dev/null &>/dev/null & ;;
  *) cut_off prohibit default ;;
esac
