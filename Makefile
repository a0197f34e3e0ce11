BIN := .tools/bin
CHART := charts/forgefleet
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)

# RACE=1 runs the tests, and the replicas that they start, under the race detector.
RACE ?=
# Passed on to go test, such as TESTFLAGS='-run Adopt -v'.
TESTFLAGS ?=

# The versions of Forgejo that make profile-test plays.
PROFILES ?= 11 16 17

# Scenario files and flags for make loadtest.
LOADTEST ?= loadtest/scenarios/quick.yaml

# Flags for make chaos, such as CHAOS='--seed 7'.
CHAOS ?=
FUZZTIME ?= 20s

# The image's name, and its platforms. The tag defaults to the one that the chart looks for.
IMAGE ?= ghcr.io/forgefleet/forgefleet:$(shell sed -n 's/^appVersion: //p' $(CHART)/Chart.yaml)
PLATFORMS ?= linux/amd64 linux/arm64

# What make release builds, and where make publish pushes it. The image gets the Linux platforms.
RELEASE_PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
REGISTRY ?= ghcr.io/forgefleet

# The major versions of Forgejo that the conformance workflow tests besides the newest, and where it finds that.
FORGEJO_MAJORS ?= 11 15
FORGEJO_SOURCE ?= https://codeberg.org/forgejo/forgejo.git

# Everything is compiled as the image is, so that one build cache serves all. Only the race detector needs cgo.
export CGO_ENABLED := 0
export GOFLAGS += -trimpath
HELM := $(or $(HELM_BIN),$(BIN)/helm)
STAMP = -X github.com/forgefleet/forgefleet/internal/version.stamped=$(VERSION)

# The linter caches findings with their paths, which are wrong in another checkout.
export GOLANGCI_LINT_CACHE := $(CURDIR)/.tools/lint-cache

.DEFAULT_GOAL := help
.PHONY: help build demo demo-check test scenario-test guard-test compat-test compat-fixtures swagger-test profile-test race conformance conformance-fresh forgejo-versions e2e bench loadtest bin/loadtest chaos chaos-test fuzz binaries image push dist release release-check publish lint generate check-generated tools servers helm clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / {printf "  make %-16s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

build: ## Build bin/forgefleet
	@echo "building bin/forgefleet; the first time takes a few minutes"
	@go build -ldflags '$(STAMP)' -o bin/forgefleet ./cmd/forgefleet

demo: bin/demo ## Run three replicas against a local API server and Gitea, until Ctrl-C
	@exec bin/demo

demo-check: bin/demo ## Run the demo, and exit once every example is Ready
	@exec bin/demo -check

bin/demo: servers build
	@go build -o $@ ./hack/demo

# The longest package is named first, so that the others run while it waits.
test: servers helm ## Run the tests, against a real API server and Gitea
	$(if $(RACE),CGO_ENABLED=1) go test $(if $(RACE),-race) -timeout 20m -parallel 6 $(if $(FORGEJO_SWAGGER),,-skip '^TestNamedSwagger$$') $(TESTFLAGS) ./test/integration ./...
	for module in dashboards image; do go -C hack/tools/$$module test $(TESTFLAGS) ./... || exit; done

scenario-test: bin/demo ## Run the long stories: the tutorial, a standard's rollout, the load-test harness, and sharding another operator
	go test -tags scenario -count=1 -run '^(TestAStandardOnALivedInServer|TestSmoke|TestTutorial)$$' $(TESTFLAGS) ./test/integration ./loadtest ./hack/demo
	go test -tags scenario -count=1 $(TESTFLAGS) ./test/dropin

guard-test: ## Cut out each step of the write guard, and check that the model test then fails
	go test -tags mutation -count=1 $(TESTFLAGS) ./test/model

compat-test: servers ## Compare the Go API with the last release's, and run both versions in one fleet; needs the Git history
	@hack/install-tools.sh apidiff
	go test -tags upgrade -count=1 -run '^TestGoAPI' $(TESTFLAGS) ./test/compat
	go test -tags upgrade -count=1 -run '^TestReleasedAndNewReplicasShareAFleet$$' $(TESTFLAGS) ./test/integration

compat-fixtures: ## Record what this code stores and offers, for later versions' tests: make compat-fixtures RELEASE=v0.2.0
	go test -tags record -count=1 -run '^TestRecord$$' ./test/compat -release '$(RELEASE)'

profile-test: servers ## Test the proxy that plays Forgejo, and run the kinds' tests behind its other profiles; make test has 15
	go test -tags scenario -count=1 $(TESTFLAGS) ./internal/testenv/forgejomode
	FORGEJO_PROFILES='$(PROFILES)' go test -timeout 20m -parallel 6 -count=1 -run '^TestKinds' $(TESTFLAGS) ./test/integration

swagger-test: ## Check the client and the enums against the API descriptions that FORGEJO_SWAGGER names
	$(if $(FORGEJO_SWAGGER),,$(error set FORGEJO_SWAGGER to the absolute paths of one or more copies of a server's /swagger.v1.json))
	go test -count=1 -run '^TestNamedSwagger$$' $(TESTFLAGS) ./internal/forgejo

RACED := TestFleet TestExamples TestMassDeletionIsHeldUntilItIsReleased

race: servers ## Run the concurrent packages and a fleet under the race detector; make test RACE=1 runs all
	@for name in $(RACED); do grep -q "^func $$name(" test/integration/*_test.go || { echo "there is no $$name; update RACED in the Makefile" >&2; exit 1; }; done
	CGO_ENABLED=1 go test -race -count=1 $(TESTFLAGS) ./ratelimit/... ./reconcile/... ./shard/... ./test/sim
	CGO_ENABLED=1 go test -race -count=1 -run '^($(subst $() ,|,$(RACED)))$$' $(TESTFLAGS) ./test/integration

conformance: servers ## Run the kinds' tests against the server that FORGEJO_URL names; see docs/development.md
	CONFORMANCE=1 go test -timeout 30m -parallel 4 -count=1 -v -run '^TestKinds' $(TESTFLAGS) ./test/integration

conformance-fresh: ## The same for a server without users; FORGEJO_CLI is the command that runs its program
	@hack/conformance-fresh.sh

forgejo-versions:
	@newest=$$(git ls-remote --tags --refs '$(FORGEJO_SOURCE)' | sed -En 's|.*/v([0-9]+)[.][0-9]+[.][0-9]+$$|\1|p' | sort -n | tail -n 1); \
	  test -n "$$newest" || { echo "found no release in $(FORGEJO_SOURCE)" >&2; exit 1; }; \
	  echo "[$$(printf '%s\n' $(FORGEJO_MAJORS) $$newest | sort -nu | paste -sd, -)]"

e2e: servers helm ## Install the chart on a real one-node cluster and test it; needs root, see docs/development.md
	@hack/e2e.sh $(TESTFLAGS)

binaries:
	@for platform in $(PLATFORMS); do \
	  echo "building dist/$$platform/forgefleet"; \
	  GOOS=$${platform%/*} GOARCH=$${platform#*/} go build -ldflags '-s -w $(STAMP)' -o dist/$$platform/ ./cmd/forgefleet || exit; \
	done

PACK = go -C hack/tools/image run . -name '$(IMAGE)' -version '$(VERSION)'
PACKED = $(foreach platform,$(filter linux/%,$(PLATFORMS)),'$(platform)=$(CURDIR)/dist/$(platform)/forgefleet')

image: binaries ## Build the image as dist/forgefleet-image.tar, with no Docker
	$(PACK) -o '$(CURDIR)/dist/forgefleet-image.tar' $(PACKED)

push: binaries ## Build the image and push it: make push IMAGE=registry.example.com/forgefleet:0.1.0
	$(if $(filter file,$(origin IMAGE)),$(error name a registry of your own, as in make push IMAGE=registry.example.com/forgefleet:0.1.0))
	$(PACK) -push $(PACKED)

dist: image helm ## Put the binaries, the image and the packaged chart into dist/
	$(HELM) package $(CHART) --destination dist

NUMBER = $(VERSION:v%=%)
AS_RELEASE = --no-print-directory IMAGE='$(REGISTRY)/forgefleet:$(NUMBER)'

release: helm ## Put a release's archives, image, chart, SBOMs and checksums into dist/release: make release VERSION=v0.2.0
	@echo '$(VERSION)' | grep -Eqx 'v[0-9]+([.][0-9]+){2}(-[0-9A-Za-z.]+)?' || { echo 'give a version, as in make release VERSION=v0.2.0' >&2; exit 1; }
	@hack/install-tools.sh syft
	@$(MAKE) $(AS_RELEASE) image PLATFORMS='$(RELEASE_PLATFORMS)'
	@hack/release.sh '$(NUMBER)' dist/forgefleet-image.tar $(RELEASE_PLATFORMS)

release-check: ## Make a release for this machine's platform alone, and check its files
	@$(MAKE) --no-print-directory release VERSION=v0.0.0-check RELEASE_PLATFORMS=linux/$$(go env GOARCH)
	cd dist/release && sha256sum --quiet -c checksums.txt && grep -q controller-runtime ./*.spdx.json
	tar -C dist -xzf dist/release/*-linux-*.tar.gz forgefleet && dist/forgefleet version | grep -q v0.0.0-check
	$(HELM) template dist/release/*.tgz --kube-version 1.34.0 -s templates/deployment.yaml | grep -q 'forgefleet:0.0.0-check"'

publish: helm ## Push the image and the chart that make release has built to REGISTRY
	@test -e 'dist/release/forgefleet-$(NUMBER).tgz' || { echo 'run make release VERSION=$(VERSION) first' >&2; exit 1; }
	@$(MAKE) $(AS_RELEASE) push PLATFORMS='$(filter linux/%,$(RELEASE_PLATFORMS))'
	$(HELM) push 'dist/release/forgefleet-$(NUMBER).tgz' 'oci://$(REGISTRY)/charts' $(HELMFLAGS)

loadtest: bin/loadtest ## Measure a fleet under load, and write a report; see docs/loadtest.md
	@exec bin/loadtest run $(LOADTEST)

bin/loadtest: servers build
	@go build -ldflags '$(STAMP)' -o $@ ./loadtest

chaos: servers ## Inject faults into real replicas, and check the promises; see docs/reliability.md
	@go build -o bin/chaos ./loadtest/chaos
	@exec bin/chaos $(CHAOS)

chaos-test: servers helm ## Run a short chaos run, the known faults, the checker's own test, 500 handovers and a saturated API server
	go test -tags chaos -timeout 20m -parallel 2 -count=1 $(TESTFLAGS) ./loadtest/chaos
	go test -tags chaos -count=1 -run '^TestNoLeaseLapses' $(TESTFLAGS) ./test/integration

fuzz: ## Fuzz every parser for FUZZTIME each; the first time compiles everything again
	@hack/fuzz.sh $(FUZZTIME)

bench: servers helm ## Measure lending, fairness, isolation and limits on real fleets; takes about an hour
	go test -tags bench -timeout 120m -count=1 -v -run '^TestBench' $(TESTFLAGS) ./test/integration

lint: ## Run golangci-lint, go vet and actionlint
	@hack/install-tools.sh golangci-lint actionlint
	$(BIN)/actionlint -shellcheck $(BIN)/shellcheck -pyflakes '' .github/workflows/*.yaml
	$(BIN)/golangci-lint run
	go vet -tags bench,chaos,e2e,mutation,record,scenario,upgrade ./...
	for module in dashboards image; do (cd hack/tools/$$module && $(CURDIR)/$(BIN)/golangci-lint run && go vet ./...) || exit; done

generate: helm ## Regenerate the CRDs, the deep-copy code, the Argo CD health checks, the dashboards and the generated docs
	@hack/install-tools.sh controller-gen
	$(BIN)/controller-gen object crd:allowDangerousTypes=true paths=./api/... output:crd:dir=internal/crds
	go run ./hack/reference >docs/reference.md
	cp internal/crds/*.yaml $(CHART)/crd/
	hack/argocd-health.sh
	go -C hack/tools/dashboards run . '$(CURDIR)/$(CHART)/dashboards'
	$(HELM) template forgefleet $(CHART) -n forgefleet --kube-version 1.34.0 -s templates/rbac.yaml >docs/rbac.yaml

check-generated: ## Fail if the generated files or go.mod are out of date
	@hack/check-generated.sh

tools: ## Install every pinned tool into .tools
	@hack/install-tools.sh servers golangci-lint actionlint helm syft controller-gen apidiff

servers:
	@hack/install-tools.sh servers

helm:
	@hack/install-tools.sh helm

clean: ## Remove bin, dist and .tools
	rm -rf bin dist .tools
