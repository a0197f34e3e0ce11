#!/usr/bin/env bash
# Builds the image and the chart, and runs test/e2e: on a cluster of its own, or on the one
# that E2E_KUBECONFIG names. Arguments are the test binary's, such as -test.run.
set -euo pipefail
cd "$(dirname "$0")/.."

fail() { echo "e2e: $*" >&2 && exit 1; }

command -v prometheus >/dev/null && command -v promtool >/dev/null ||
  fail "Prometheus and promtool are missing; on Debian, run: apt-get install prometheus"
if [[ -n ${E2E_KUBECONFIG:-} ]]; then
  [[ -n ${E2E_HOST:-} && -n ${E2E_LOAD:-} ]] ||
    fail "set E2E_HOST to this machine's address as pods see it, and E2E_LOAD to a command that loads an image archive, such as 'kind load image-archive'"
else
  other_way="or name another cluster, such as kind, with E2E_KUBECONFIG; see docs/development.md"
  [[ $EUID == 0 ]] || fail "a cluster with running pods needs root; use sudo, $other_way"
  [[ ! -e /sys/fs/cgroup/cgroup.controllers ]] || fail "the built-in cluster needs cgroup v1; use another machine, $other_way"
  programs=$(dirname "$(realpath .tools/bin/kube-apiserver 2>/dev/null || echo .)")
  export PATH=$PWD/.tools/bin:${KUBEBUILDER_ASSETS:+$KUBEBUILDER_ASSETS:}$PATH:$programs
  for program in containerd runc nft ip openssl kubelet; do
    command -v $program >/dev/null ||
      fail "$program is missing; run: apt-get install containerd runc containernetworking-plugins iptables nftables iproute2 openssl, $other_way"
  done
fi

work=$PWD/dist/e2e platform=linux/$(go env GOARCH) pause=forgefleet.test/pause:e2e
rm -rf "$work" && mkdir -p "$work"
make --no-print-directory dist PLATFORMS="$platform"
go build -o "$work/pause" ./test/e2e/pause
go -C hack/tools/image run . -name $pause -o "$work/pause.tar" "$platform=$work/pause"
release=$(sed -n 's/^const Release = "\(.*\)"/\1/p' internal/testenv/release.go)
mkdir "$work/release"
git archive "$release" | tar -C "$work/release" -x || fail "the upgrade test needs the commit $release; run: git fetch --unshallow"
go -C "$work/release" build -buildvcs=false -ldflags '-s -w' -o "$work/released" ./cmd/forgefleet
go -C hack/tools/image run . -name forgefleet.test/released:e2e -o "$work/released.tar" "$platform=$work/released"
go build -o "$work/loadtest" ./loadtest
go test -c -tags e2e -o "$work/e2e.test" ./test/e2e

archives=("$PWD/dist/forgefleet-image.tar" "$work/pause.tar" "$work/released.tar")
test=("$work/e2e.test" -test.v -test.timeout 30m "$@")
cd test/e2e
if [[ -z ${E2E_KUBECONFIG:-} ]]; then
  exec ../../hack/one-node.sh "$work" $pause "${archives[@]}" -- "${test[@]}"
fi
for archive in "${archives[@]}"; do $E2E_LOAD "$archive"; done
KUBECONFIG=$E2E_KUBECONFIG NODE_ADDRESS=$E2E_HOST exec "${test[@]}"
