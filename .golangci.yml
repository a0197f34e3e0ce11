version: "2"
run:
  build-tags: [bench, chaos, e2e, mutation, record, scenario, upgrade]
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocritic
    - gosec
    - intrange
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
  settings:
    depguard:
      rules:
        # Other operators can use these packages, so they know nothing of Forgejo.
        reusable:
          files: ["**/ring/**", "**/shard/**", "**/ratelimit/**", "**/reconcile/**", "!**/example_test.go"]
          deny:
            - {pkg: github.com/forgefleet/forgefleet/api, desc: "the reusable packages do not know the API"}
            - {pkg: github.com/forgefleet/forgefleet/internal, desc: "the reusable packages use nothing internal"}
        # Imports point down: the list of kinds, the kinds, the engine, the leaves. Tests may use the bench, which has them all.
        kinds:
          files: ["**/internal/kinds/**", "!$test"]
          deny:
            - {pkg: github.com/forgefleet/forgefleet/internal/kinds, desc: "a kind imports no kind; move what they share into a leaf"}
            - {pkg: github.com/forgefleet/forgefleet/internal/controller, desc: "the list of kinds imports the kinds"}
        managed-kinds:
          files: ["**/internal/kinds/**", "**/internal/resettable/**", "!**/kinds/instance/**", "!**/kinds/namespace{policy,report}/**", "!**/kinds/repositorystandard/**", "!$test"]
          deny:
            - {pkg: github.com/forgefleet/forgefleet/internal/connection, desc: "only the guard gives permits to write; use managed.Send"}
            - {pkg: github.com/forgefleet/forgefleet/internal/host, desc: "a kind reaches the fleet through the engine"}
        engine:
          files: ["**/internal/managed/**", "**/internal/resettable/**", "!$test"]
          deny:
            - {pkg: github.com/forgefleet/forgefleet/internal/kinds, desc: "the engine imports no kind"}
            - {pkg: github.com/forgefleet/forgefleet/internal/controller, desc: "the engine imports no kind"}
        leaves:
          files:
            - "**/internal/{address,attached,brake,conditions,connection,diff,digest,forgejo,host,leasedata,listcache,marker,metrics}/**"
            - "**/internal/{paging,pattern,peer,placement,policy,preview,problem,reference,remote,resource,secrets,secretstore,standard,turns}/**"
            - "!$test"
          deny:
            - {pkg: github.com/forgefleet/forgefleet/internal/managed, desc: "a leaf does not import the engine"}
            - {pkg: github.com/forgefleet/forgefleet/internal/kinds, desc: "a leaf imports no kind"}
            - {pkg: github.com/forgefleet/forgefleet/internal/controller, desc: "a leaf imports no kind"}
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      # Tests, and the code that runs servers for them, start programs and read files by name.
      - path: (_test\.go$|^internal/testenv/|^loadtest/chaos/|^hack/)
        linters: [gosec]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/forgefleet/forgefleet]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
