name: Conformance
on:
  push:
    branches: [main]
  schedule:
    - cron: "17 4 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  versions:
    runs-on: ubuntu-24.04
    outputs:
      majors: ${{ steps.list.outputs.majors }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - id: list
        run: |
          majors=$(make -s forgejo-versions)
          echo "majors=$majors" >>"$GITHUB_OUTPUT"

  conformance:
    needs: versions
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        forgejo: ${{ fromJSON(needs.versions.outputs.majors) }}
    services:
      forgejo:
        image: codeberg.org/forgejo/forgejo:${{ matrix.forgejo }}
        env:
          FORGEJO__security__INSTALL_LOCK: "true"
          FORGEJO__database__DB_TYPE: sqlite3
          FORGEJO__database__SQLITE_JOURNAL_MODE: WAL
          FORGEJO__server__SSH_CREATE_AUTHORIZED_KEYS_FILE: "false"
          FORGEJO__migrations__ALLOW_LOCALNETWORKS: "true"
        options: --health-cmd "curl -fs http://localhost:3000/api/healthz" --health-interval 2s --health-retries 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      # At a loopback address the tests would expect the server to reach theirs.
      - run: |
          address=$(docker inspect -f '{{range .NetworkSettings.Networks}}{{.IPAddress}}{{end}}' "$CONTAINER")
          make conformance-fresh FORGEJO_URL="http://$address:3000" FORGEJO_CLI="docker exec -u git $CONTAINER forgejo"
        env:
          CONTAINER: ${{ job.services.forgejo.id }}
