# shellcheck shell=bash
# ./dev test --real: the suite in e2e/real-node, on a cluster whose pods really run. See docs/reference/sandbox.md.

has_docker() {
  [[ -n ${DOCKER_HOST:-} || -S /var/run/docker.sock ]] && timeout 30 docker info &>/dev/null
}

# Prints why scripts/node.sh cannot run here, if it cannot.
node_obstacle() {
  local program missing=()
  ((EUID == 0)) || { echo "it needs root" && return; }
  for program in containerd ctr runc busybox iptables ip openssl unshare setpriv findmnt; do
    command -v "$program" >/dev/null || missing+=("$program")
  done
  [[ -x /usr/lib/cni/bridge || -x /opt/cni/bin/bridge ]] || missing+=("the CNI plugins")
  if ldd "$(command -v busybox)" &>/dev/null; then missing+=("a static busybox"); fi
  if ((${#missing[@]})); then
    echo "it lacks $(printf '%s, ' "${missing[@]}")which Debian has in: ${node_packages[*]}"
  elif ! unshare --net --mount --pid --cgroup --fork true 2>/dev/null; then
    echo "root may not make namespaces here, as in a container that is not privileged"
  elif [[ -n $(findmnt --noheadings --types cgroup,cgroup2 --options ro) ]]; then
    echo "the cgroups are read-only"
  elif [[ :${root:?}:${cache:?}:${JAVA_HOME:-} =~ :/(run|var/lib|var/log)/ ]]; then
    echo "it hides /${BASH_REMATCH[1]}, which holds the checkout or its tools"
  fi
}

node_packages=(containerd runc containernetworking-plugins busybox-static iptables iproute2 openssl util-linux)

choose_cluster() {
  local obstacle
  case ${MERAPI_REAL_CLUSTER:-} in
    k3s) has_docker || die "MERAPI_REAL_CLUSTER is k3s, but no Docker engine answers" ;;
    node)
      obstacle=$(node_obstacle)
      [[ -z $obstacle ]] || die "MERAPI_REAL_CLUSTER is node, but a kubelet cannot run here: $obstacle"
      ;;
    '')
      if has_docker; then echo k3s && return; fi
      obstacle=$(node_obstacle)
      [[ -z $obstacle ]] || die "--real cannot run here. No Docker engine answers, for k3s. As for a kubelet of its own, $obstacle"
      ;;
    *) die "MERAPI_REAL_CLUSTER is k3s or node, not \"$MERAPI_REAL_CLUSTER\"" ;;
  esac
  echo "${MERAPI_REAL_CLUSTER:-node}"
}

# test_real NATIVE
test_real() {
  local cluster work=${build:?}/real flavor=jvm beside=()
  if $1; then flavor=native; fi
  cluster=$(choose_cluster)
  use jdk kubectl helm
  if [[ $cluster == node ]]; then
    use etcd kubernetes kube-scheduler kubelet coredns
    beside=("$root/scripts/node.sh" "$work/logs")
  fi
  build_tool e2e/real-node
  rm -rf "$work"
  build_images "$1" --out "$work/images"
  helm package "${chart:?}" --destination "$work/chart"
  exec "${beside[@]}" "$JAVA_HOME/bin/java" -XX:TieredStopAtLevel=1 -XX:+UseSerialGC \
    --enable-native-access=ALL-UNNAMED --sun-misc-unsafe-memory-access=allow \
    -Dmerapi.real.cluster="$cluster" -Dmerapi.real.flavor="$flavor" -Dmerapi.real.dir="$work" -cp "$build/tools/real-node/*" \
    org.junit.platform.console.ConsoleLauncher execute --disable-banner --disable-ansi-colors --fail-if-no-tests --select-class io.merapi.real.RealSuite
}
