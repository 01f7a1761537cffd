#!/usr/bin/env bash
# Adds one real node to the cluster started by cluster.sh. Needs cgroup v1.
# The node has its own pid, mount and cgroup namespaces: when its first process
# dies, the kernel ends every pod and drops every mount.
set -euo pipefail
# shellcheck source-path=SCRIPTDIR source=cluster.sh disable=SC1091
source "$(dirname "$(realpath "$0")")/cluster.sh"

NODE=$STATE/node
NODE_NAME=$NAME-node

node_install() {
  cluster_install
  [[ $(type -P iptables) && $(type -P jq) ]] || apt_install iptables jq libseccomp2
  once containerd-trixie unpack_debs trixie containerd
  # Debian 13's runc needs a newer glibc than Debian 12 has.
  once runtime-bookworm unpack_debs bookworm runc containernetworking-plugins busybox-static
}

ctr() { "$CACHE/deb/usr/bin/ctr" --address "/proc/$(pid_of node)/root/run/containerd/containerd.sock" -n k8s.io "$@"; }

# node_image NAME:TAG ROOTDIR [ENTRYPOINT...]: one layer, as a docker archive.
node_image() (
  [[ $# -ge 2 && ${1##*/} == ?*:?* && -d $2 ]] || die "usage: image NAME:TAG ROOTDIR [ENTRYPOINT...]"
  pid_of node >/dev/null || die "the node is not up"
  tmp=$(mktemp -d -p "$NODE")
  trap 'rm -rf "$tmp"' EXIT
  tar -C "$2" --sort=name --numeric-owner -cf "$tmp/layer.tar" .
  entrypoint=$(for arg in "${@:3}"; do jq -n --arg a "$arg" '$a'; done | jq -s .)
  jq -n --arg arch "$(dpkg --print-architecture)" --argjson entrypoint "$entrypoint" \
    --arg layer "sha256:$(sha256sum <"$tmp/layer.tar" | cut -c-64)" \
    '{os: "linux", architecture: $arch, rootfs: {type: "layers", diff_ids: [$layer]},
      config: {Entrypoint: $entrypoint, Env: ["PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"]}}' >"$tmp/config.json"
  jq -n --arg ref "$1" '[{Config: "config.json", RepoTags: [$ref], Layers: ["layer.tar"]}]' >"$tmp/manifest.json"
  tar -C "$tmp" -cf - manifest.json config.json layer.tar | ctr images import - >/dev/null
)

write_configs() {
  identity kubelet "/O=system:nodes/CN=system:node:$NODE_NAME"
  identity kube-proxy /CN=system:kube-proxy
  cat >"$NODE/containerd.toml" <<TOML
version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "pause:local"
  restrict_oom_score_adj = true # works without CAP_SYS_RESOURCE
  disable_apparmor = true
  cni = { bin_dir = "$CACHE/deb/usr/lib/cni", conf_dir = "$NODE/cni" }
TOML
  cat >"$NODE/cni/10-bridge.conflist" <<JSON
{"cniVersion": "1.0.0", "name": "pods", "plugins": [{
  "type": "bridge", "bridge": "cni0", "isDefaultGateway": true, "hairpinMode": true,
  "ipam": {"type": "host-local", "subnet": "${NODE_IP%.*}.0/24", "gateway": "$NODE_IP"}}]}
JSON
  cat >"$NODE/kubelet.yaml" <<YAML
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication: {x509: {clientCAFile: "$PKI/ca.crt"}}
tlsCertFile: "$PKI/server.crt"
tlsPrivateKeyFile: "$PKI/server.key"
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
volumePluginDir: /var/lib/kubelet/flex
clusterDNS: [$NODE_IP]
clusterDomain: cluster.local
resolvConf: ""
protectKernelDefaults: true
failSwapOn: false
oomScoreAdj: 0
# A deleted image cannot be pulled again, so never collect them.
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: 100Mi}
YAML
  cat >"$NODE/Corefile" <<CORE
.:53 {
  bind $NODE_IP
  errors
  ready 127.0.0.1:8181
  kubernetes cluster.local in-addr.arpa {
    kubeconfig $PKI/admin.conf $NETNS
    pods insecure
  }
}
CORE
}

# Make a cgroup below the caller's own in every hierarchy, so that the caller's
# limits still apply, then enter it and the node's namespaces.
node_enter() {
  local dir type opts own file
  findmnt -rn -t cgroup,cgroup2 -o TARGET,FSTYPE,FS-OPTIONS >"$NODE/hierarchies"
  while read -r dir type opts; do
    own=$(awk -F: -v type="$type" -v opts=",$opts," \
      'type == "cgroup2" ? $2 == "" : index(opts, "," $2 ",") { print $3 }' /proc/self/cgroup)
    dir=$dir${own%/}/$NETNS
    mkdir -p "$dir"
    echo "$dir" >>"$NODE/cgroups"
    if [[ ,$opts, == *,cpuset,* ]]; then
      for file in cpuset.cpus cpuset.mems; do cat "$dir/../$file" >"$dir/$file"; done
    fi
    echo $$ >"$dir/cgroup.procs"
  done <"$NODE/hierarchies"
  exec unshare --cgroup --mount --pid --mount-proc --kill-child bash "$HERE/node.sh" _init
}

# Process 1 of the node.
node_init() {
  (($$ == 1)) || die "_init is internal"
  local dir type opts pair
  umount -l /sys
  mount -t sysfs sysfs /sys
  mount -t tmpfs tmpfs /sys/fs/cgroup
  while read -r dir type opts; do
    mkdir -p "$dir"
    mount -t "$type" -o "$opts" "$type" "$dir"
  done <"$NODE/hierarchies"
  mount -t tmpfs tmpfs /run
  mount --bind "$NODE/lib" /var/lib
  mount --bind "$NODE/log" /var/log
  # The kubelet insists on these machine-wide settings. Give it private copies
  # rather than change how the host handles memory and panics.
  for pair in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
    kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
    echo "${pair#*=}" >"/run/sysctl.${pair//\//.}"
    mount --bind "/run/sysctl.${pair//\//.}" "/proc/sys/${pair%=*}"
  done
  mount --make-rshared /
  # These two belong to the network namespace.
  echo 1 >/proc/sys/net/ipv4/ip_forward
  echo 1 >/proc/sys/net/bridge/bridge-nf-call-iptables

  export PATH=$CACHE/deb/usr/bin:$CACHE/deb/usr/sbin:$CACHE/conda/bin:$PATH
  containerd --config "$NODE/containerd.toml" &>"$STATE/log/containerd.log" &
  coredns -conf "$NODE/Corefile" &>"$STATE/log/coredns.log" &
  # Zero conntrack values leave the host's settings alone.
  kube-proxy --kubeconfig="$PKI/kube-proxy.conf" --hostname-override="$NODE_NAME" --proxy-mode=iptables \
    --cluster-cidr="${NODE_IP%.*}.0/24" --oom-score-adj=0 --conntrack-max-per-core=0 \
    --conntrack-tcp-timeout-established=0 --conntrack-tcp-timeout-close-wait=0 &>"$STATE/log/kube-proxy.log" &
  for _ in {1..300}; do [[ -S /run/containerd/containerd.sock ]] && break; sleep 0.1; done
  kubelet --config="$NODE/kubelet.yaml" --kubeconfig="$PKI/kubelet.conf" \
    --hostname-override="$NODE_NAME" --node-ip="$NODE_IP" &>"$STATE/log/kubelet.log" &
  wait -n || true
  die "containerd, coredns, kube-proxy or the kubelet exited"
}

node_schedulable() { [[ $(kc get node "$NODE_NAME" -o 'jsonpath={.status.conditions[?(@.type=="Ready")].status}{.spec.taints}') == True ]]; }
in_cluster() { nsenter --net="/run/netns/$NETNS" "$@"; }

node_up() {
  need_cluster
  [[ ! -e $NODE ]] || die "the node exists; run 'down' first"
  [[ -d /sys/fs/cgroup/memory ]] || die "the node needs cgroup v1"
  local dir busybox=$CACHE/deb/bin/busybox
  for dir in "$STATE" "$CACHE" "$HERE"; do
    [[ ! $dir =~ ^/(run|var/lib|var/log)/ ]] || die "$dir is hidden inside the node; use another directory"
  done
  node_install
  mkdir -p "$NODE"/{cni,lib,log,busybox/{bin,tmp}}
  write_configs
  start node bash "$HERE/node.sh" _enter
  await node ctr version

  chmod 1777 "$NODE/busybox/tmp"
  cp "$busybox" "$NODE/busybox/bin/"
  "$busybox" --list | grep -vx busybox | xargs -I{} ln -s busybox "$NODE/busybox/bin/{}"
  node_image pause:local "$NODE/busybox" /bin/sleep 2147483647
  node_image busybox:local "$NODE/busybox"

  await node node_schedulable
  await node in_cluster "$busybox" wget -Y off -qO- http://127.0.0.1:8181/ready
  await node in_cluster iptables -t nat -C OUTPUT -m comment --comment 'kubernetes service portals' -j KUBE-SERVICES
  echo "node '$NODE_NAME' is ready"
}

remove_cgroups() {
  local dir
  while read -r dir; do
    [[ ! -d $dir ]] || find "$dir" -depth -type d -delete 2>/dev/null || return 1
  done <"$NODE/cgroups"
}

node_down() {
  [[ -d $NODE ]] || return 0
  stop node
  local deadline=$((SECONDS + 60))
  # A cgroup can be removed only once its processes are gone.
  until [[ ! -f $NODE/cgroups ]] || remove_cgroups; do
    ((SECONDS < deadline)) || die "the cgroups listed in $NODE/cgroups are still busy"
    sleep 0.2
  done
  kc delete node "$NODE_NAME" &>/dev/null || true
  rm -rf --one-file-system "$NODE"
}

case ${1:-} in
  install) node_install ;;
  up) node_up ;;
  image) node_image "${@:2}" ;;
  kill) ctr tasks kill --signal KILL "${2:?the id of a container}" ;;
  down) node_down ;;
  _enter) node_enter ;;
  _init) node_init ;;
  *) die "usage: install | up | image NAME:TAG ROOTDIR [ENTRYPOINT...] | kill CONTAINER | down" ;;
esac
