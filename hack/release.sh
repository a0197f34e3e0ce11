#!/usr/bin/env bash
# Packs the binaries in dist/ into dist/release, with the image, the chart, the CRDs, an SBOM and
# checksums, and puts the version's part of the changelog into dist/notes.md. make release calls it.
#
#   hack/release.sh VERSION IMAGE_ARCHIVE OS/ARCH...
set -euo pipefail
cd "$(dirname "$0")/.."

version=$1 image=$2 out=$PWD/dist/release
shift 2
rm -rf "$out" && mkdir -p "$out"

for platform in "$@"; do
  name=forgefleet-$version-${platform/\//-}
  cp LICENSE "dist/$platform"
  if [[ $platform == windows/* ]]; then
    (cd "dist/$platform" && python3 -m zipfile -c "$out/$name.zip" forgefleet.exe LICENSE)
  else
    tar -C "dist/$platform" --owner 0 --group 0 -czf "$out/$name.tar.gz" forgefleet LICENSE
  fi
  # A binary names the modules that it was built from, which differ between platforms.
  SYFT_CHECK_FOR_APP_UPDATE=false .tools/bin/syft scan --quiet "file:$(echo "dist/$platform"/forgefleet*)" \
    --source-name forgefleet --source-version "$version" --output "spdx-json=$out/$name.spdx.json"
done

cp "$image" "$out/forgefleet-$version-image.tar"
"${HELM_BIN:-.tools/bin/helm}" package charts/forgefleet --version "$version" --app-version "$version" --destination "$out" >/dev/null
go run ./cmd/forgefleet crds >"$out/forgefleet-$version-crds.yaml"
(cd "$out" && sha256sum -- * >../checksums.txt && mv ../checksums.txt .)

# A pre-release, such as 0.2.0-rc.1, has the notes of what is unreleased.
heading=$version
[[ $version != *-* ]] || heading=Unreleased
awk -v heading="$heading" '/^## / { inside = $2 == heading; next } inside' CHANGELOG.md >dist/notes.md
if [[ ! -s dist/notes.md ]]; then
  echo "release: CHANGELOG.md has no section '## $heading'; add one" >&2
  exit 1
fi
ls "$out"
