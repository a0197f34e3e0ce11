BIN := .tools/bin
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)

# RACE=1 runs the tests, and the replicas that they start, under the race detector.
RACE ?=
# Passed on to go test, such as TESTFLAGS='-run Adopt -v'.
TESTFLAGS ?=

# The linter caches findings with their paths, which are wrong in another checkout.
export GOLANGCI_LINT_CACHE := $(CURDIR)/.tools/lint-cache

.DEFAULT_GOAL := help
.PHONY: help build demo demo-check test conformance bench lint generate check-generated tools servers clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  make %-16s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

build: ## Build bin/forgefleet
	@echo "building bin/forgefleet; the first time takes a few minutes"
	@go build -ldflags '-X github.com/forgefleet/forgefleet/internal/version.stamped=$(VERSION)' -o bin/forgefleet ./cmd/forgefleet

demo: bin/demo ## Run three replicas against a local API server and Gitea, until Ctrl-C
	@exec bin/demo

demo-check: bin/demo ## Run the demo, and exit once every example is Ready
	@exec bin/demo -check

bin/demo: servers build
	@go build -o $@ ./hack/demo

test: servers ## Run all tests, against a real API server and Gitea
	go test $(if $(RACE),-race) -timeout 20m -parallel 6 $(TESTFLAGS) ./...

conformance: servers ## Run the kinds' tests against the server that FORGEJO_URL names; see docs/development.md
	CONFORMANCE=1 go test -timeout 30m -parallel 4 -count=1 -v -run '^TestKinds' $(TESTFLAGS) ./test/integration

bench: servers ## Measure latencies and ratios on a fleet of four; takes about 25 minutes
	go test -tags bench -timeout 60m -count=1 -v -run '^TestBench' $(TESTFLAGS) ./test/integration

lint: ## Run golangci-lint and go vet
	@hack/install-tools.sh golangci-lint
	$(BIN)/golangci-lint run
	go vet -tags bench ./...

generate: ## Regenerate the CRDs, the deep-copy code and the field reference
	@hack/install-tools.sh controller-gen
	$(BIN)/controller-gen object crd:allowDangerousTypes=true paths=./api/... output:crd:dir=internal/crds
	go run ./hack/reference >docs/reference.md

check-generated: ## Fail if the generated files or go.mod are out of date
	@hack/check-generated.sh

tools: ## Install every pinned tool into .tools
	@hack/install-tools.sh servers golangci-lint helm controller-gen

servers:
	@hack/install-tools.sh servers

clean: ## Remove bin and .tools
	rm -rf bin .tools
