#!/usr/bin/env bash
# Runs a command beside a real cluster of one node, with no Docker.
#
#   hack/one-node.sh LOG_FOLDER SANDBOX_IMAGE ARCHIVE... -- COMMAND...
#
# The cluster and the command get network, mount, PID and cgroup namespaces of their own, which
# have no way out and end with the command. So nothing can be pulled: the archives hold every
# image. There is no DNS, and pods reach the command at $NODE_ADDRESS.
set -euo pipefail

if [[ $$ != 1 ]]; then
  exec unshare --fork --kill-child --pid --mount-proc --mount --net --cgroup --uts "$0" "$@"
fi
logs=$1 sandbox=$2 archives=()
shift 2
until [[ $1 == -- ]]; do archives+=("$1") && shift; done
shift
state=/run/one-node
export NODE_ADDRESS=10.244.0.1 KUBECONFIG=$state/kubeconfig

launch() { "$@" &>"$logs/$1.log" & }

patiently() {
  local deadline=$((SECONDS + 120))
  until "$@" &>/dev/null; do
    ((SECONDS < deadline)) || { echo "one-node: '$*' keeps failing; the logs are in $logs" >&2 && exit 1; }
    sleep 0.3
  done
}

isolate_files() {
  local path setting
  mount --make-rshared /
  for path in /run /var/lib /var/log /sys/fs/cgroup; do mount -t tmpfs tmpfs $path; done
  mkdir -p $state/cni
  for path in blkio cpu cpuacct cpuset devices freezer memory pids; do
    mkdir /sys/fs/cgroup/$path && mount -t cgroup -o $path cgroup /sys/fs/cgroup/$path
  done
  # The kubelet would change these for the whole machine. It finds files that already agree.
  for path in /proc/sys/kernel /proc/sys/vm; do mount --bind -o ro $path $path; done
  for setting in vm/overcommit_memory:1 kernel/panic:10 kernel/panic_on_oops:1; do
    path=$state/${setting//\//.}
    echo "${setting#*:}" >"$path" && mount --bind "$path" "/proc/sys/${setting%:*}"
  done
}

connect_pods() {
  ip -batch - <<END
link set lo up
link add pods type bridge
address add $NODE_ADDRESS/24 dev pods
link set pods up
route add 10.96.0.0/24 dev pods
END
  echo '{"name": "pods", "cniVersion": "0.4.0", "type": "bridge", "bridge": "pods", "isGateway": true, "hairpinMode": true,
    "ipam": {"type": "host-local", "subnet": "10.244.0.0/24", "routes": [{"dst": "0.0.0.0/0"}]}}' >$state/cni/pods.conf
}

start_control_plane() {
  local token as_admin=(--kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port 0)
  token=$(openssl rand -hex 20)
  echo "$token,admin,admin,system:masters" >$state/tokens
  openssl genpkey -quiet -algorithm RSA -out $state/accounts.key
  (umask 077 && cat >"$KUBECONFIG") <<END
---
{apiVersion: v1, kind: Config, current-context: one, contexts: [{name: one, context: {cluster: one, user: admin}}],
 clusters: [{name: one, cluster: {server: "https://$NODE_ADDRESS:6443", certificate-authority: $state/apiserver.crt}}],
 users: [{name: admin, user: {token: $token}}]}
END
  launch etcd --data-dir $state/etcd --unsafe-no-fsync
  launch kube-apiserver --etcd-servers http://127.0.0.1:2379 --advertise-address $NODE_ADDRESS --cert-dir $state \
    --authorization-mode RBAC --token-auth-file $state/tokens --service-cluster-ip-range 10.96.0.0/24 \
    --service-account-issuer https://kubernetes.default.svc --kubelet-preferred-address-types InternalIP \
    --service-account-key-file $state/accounts.key --service-account-signing-key-file $state/accounts.key
  patiently kubectl get --raw /readyz
  launch kube-controller-manager "${as_admin[@]}" --root-ca-file $state/apiserver.crt --service-account-private-key-file $state/accounts.key
  launch kube-scheduler "${as_admin[@]}"
}

start_node() {
  local archive as_node=(--kubeconfig "$KUBECONFIG" --hostname-override one)
  cat >$state/containerd.toml <<END
version = 2
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "$sandbox"
  disable_hugetlb_controller = true
  restrict_oom_score_adj = true
  cni = {conf_dir = "$state/cni", bin_dir = "${CNI_BIN:-/usr/lib/cni}"}
END
  launch containerd --config $state/containerd.toml
  patiently ctr version
  for archive in "${archives[@]}"; do ctr --namespace k8s.io images import "$archive" >/dev/null; done

  cat >$state/kubelet.yaml <<END
---
{apiVersion: kubelet.config.k8s.io/v1beta1, kind: KubeletConfiguration,
 containerRuntimeEndpoint: "unix:///run/containerd/containerd.sock", featureGates: {KubeletInUserNamespace: true},
 authentication: {webhook: {enabled: false}, anonymous: {enabled: true}}, authorization: {mode: AlwaysAllow},
 cgroupDriver: cgroupfs, cgroupsPerQOS: false, enforceNodeAllocatable: [], failSwapOn: false, resolvConf: "",
 evictionHard: {imagefs.available: 0%, nodefs.available: 0%}}
END
  launch kubelet "${as_node[@]}" --node-ip $NODE_ADDRESS --config $state/kubelet.yaml
  patiently kubectl wait node/one --for condition=Ready --timeout 0
  # Without the last three it would resize the machine's connection table.
  launch kube-proxy "${as_node[@]}" --proxy-mode nftables \
    --conntrack-max-per-core 0 --conntrack-tcp-timeout-close-wait 0 --conntrack-tcp-timeout-established 0
  patiently kubectl get serviceaccount default
}

isolate_files
connect_pods
start_control_plane
start_node
"$@"
