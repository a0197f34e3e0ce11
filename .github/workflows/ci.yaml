name: CI
on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          # The compatibility tests build the last release.
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      # The built-in cluster of make e2e needs cgroup v1, which these runners lack.
      - uses: helm/kind-action@v1
        with:
          cluster_name: kind
      - run: sudo apt-get update -qq && sudo apt-get install -y -qq --no-install-recommends prometheus
      - run: E2E_KUBECONFIG="$HOME/.kube/config" .ci/run
        env:
          E2E_HOST: 172.18.0.1
          E2E_LOAD: kind load image-archive
