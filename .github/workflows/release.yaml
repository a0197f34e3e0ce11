name: Release
on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]

permissions:
  contents: read

jobs:
  release:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: write
      packages: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
          # Nothing that another workflow has built goes into a release.
          cache: false
      - run: make release VERSION="$GITHUB_REF_NAME"
      # The image tool and Helm both read Docker's credentials.
      - run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          make publish VERSION="$GITHUB_REF_NAME"
          gh release create "$GITHUB_REF_NAME" --verify-tag --notes-file dist/notes.md dist/release/*
        env:
          GH_TOKEN: ${{ github.token }}
