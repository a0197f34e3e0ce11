#!/usr/bin/env bash
# Installs pinned tools into .tools/bin, once.
#
#   hack/install-tools.sh servers|golangci-lint|actionlint|helm|syft|controller-gen|apidiff ...
#
# "servers" is kube-apiserver, etcd, kubectl and Gitea, less those that the user
# already has: the first three in $KUBEBUILDER_ASSETS, the last at $FORGEJO_BIN.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
tools=$root/.tools
micromamba_version=2.3.2-0

say() { echo "tools: $*" >&2; }

# Prints the path of a conda client, fetching micromamba when there is none.
conda_client() {
  local client platform url
  for client in micromamba mamba conda "$tools/micromamba"; do
    command -v "$client" && return
  done
  case "$(uname -s)-$(uname -m)" in
    Linux-x86_64) platform=linux-64 ;;
    Linux-aarch64) platform=linux-aarch64 ;;
    Darwin-x86_64) platform=osx-64 ;;
    Darwin-arm64) platform=osx-arm64 ;;
    *) platform=unknown ;;
  esac
  url=${MICROMAMBA_RELEASES:-https://github.com/mamba-org/micromamba-releases/releases/download}
  url=$url/$micromamba_version/micromamba-$platform
  say "found no conda client; fetching $url"
  if curl -fsSL --connect-timeout 20 -o "$tools/micromamba.part" "$url" &&
    [[ $(curl -fsSL --connect-timeout 20 "$url.sha256" | cut -c1-64) == "$(sha256 "$tools/micromamba.part")" ]]; then
    chmod +x "$tools/micromamba.part"
    mv "$tools/micromamba.part" "$tools/micromamba"
    echo "$tools/micromamba"
    return
  fi
  rm -f "$tools/micromamba.part"
  cat >&2 <<END
tools: could not fetch micromamba, or its checksum was wrong. Do one of these and run make again:
  - put micromamba, mamba or conda on PATH (https://mamba.readthedocs.io); or
  - for "make demo" and "make test", set KUBEBUILDER_ASSETS to a folder with kube-apiserver 1.32
    or later, etcd 3.6 and kubectl, FORGEJO_BIN to a Forgejo or Gitea binary, and HELM_BIN to Helm 4.
END
  return 1
}

sha256() { { command -v sha256sum >/dev/null && sha256sum "$1" || shasum -a 256 "$1"; } | cut -c1-64; }

# from_conda PROGRAM PACKAGE=VERSION. Each pin has a folder of its own, so a
# changed pin installs afresh and an interrupted install is never used.
from_conda() {
  local program=$1 pin=$2 prefix=$tools/conda/${2/=/-} client
  if [[ ! -e $prefix/.complete ]]; then
    client=$(conda_client)
    say "installing $pin from conda-forge"
    rm -rf "$prefix"
    "$client" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$pin" >&2
    touch "$prefix/.complete"
  fi
  ln -sfn "../conda/${pin/=/-}/bin/$program" "$tools/bin/$program"
}

# from_go PROGRAM builds the tool that hack/tools/PROGRAM/go.mod names. Each has a
# module of its own: in a shared one, controller-gen's requirements raise etcd's version.
from_go() {
  local program=$1 module=$root/hack/tools/$1 stamp
  stamp=$(sha256 "$module/go.mod")
  [[ -x $tools/bin/$program && $(cat "$tools/$program.stamp" 2>/dev/null) == "$stamp" ]] && return
  say "building $program; the first time takes a minute or two"
  go -C "$module" build -o "$tools/bin/$program" tool
  echo "$stamp" >"$tools/$program.stamp"
}

provided() { [[ -n ${KUBEBUILDER_ASSETS:-} && -x $KUBEBUILDER_ASSETS/$1 ]]; }

mkdir -p "$tools/bin"
for tool in "$@"; do
  case $tool in
    servers)
      provided kube-apiserver || from_conda kube-apiserver kubernetes-server=1.34.3
      provided kubectl || from_conda kubectl kubernetes-client=1.34.3
      [[ -n ${FORGEJO_BIN:-} ]] || from_conda gitea gitea=1.25.5
      provided etcd || from_go etcd
      ;;
    golangci-lint) from_conda golangci-lint golangci-lint=2.12.2 ;;
    actionlint)
      from_conda actionlint actionlint=1.7.12
      from_conda shellcheck shellcheck=0.11.0
      ;;
    syft) from_conda syft syft=1.44.0 ;;
    helm) [[ -n ${HELM_BIN:-} ]] || from_conda helm kubernetes-helm=4.2.0 ;;
    controller-gen | apidiff) from_go "$tool" ;;
    *)
      say "unknown tool $tool; choose from servers, golangci-lint, actionlint, helm, syft, controller-gen and apidiff"
      exit 2
      ;;
  esac
done
