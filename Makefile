VERSION ?= $(shell git describe --tags --match 'v[0-9]*' --dirty 2>/dev/null || echo v0.0.0-dev)
FUZZTIME ?= 30s
BUILDER ?= docker

TOOLS_DIR := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/cks-autoscaler/tools
TOOLS := kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd=3.4.16 kubernetes-helm=4.2.0 \
	actionlint=1.7.12 golangci-lint=2.12.2 buf=1.66.0
export PATH := $(TOOLS_DIR)/bin:$(PATH)

# Every target compiles as a release does, so the dependencies are compiled once and not once for each.
export CGO_ENABLED := 0
export GOFLAGS := $(filter-out -trimpath,$(shell go env GOFLAGS 2>/dev/null)) -trimpath

# Go's test cache cannot see the scripts, charts and programs that tests run. Vet is part of lint.
GO_TEST := go test -count 1 -vet off

# $(call packages,1) lists the tested packages that link test/controlplane; $(call packages,0) the others.
packages = $$(go list -e -test -f '{{.ImportPath}} {{.Deps}}' ./... | \
	awk '/test\/controlplane/ == $(1) && sub(/\.test$$/, "", $$1) { print $$1 }')

.PHONY: help build tools test unit race e2e demo soak fuzz bench lint generate manifests verify image dist

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9]+:.*## / { printf "  %-10s %s\n", $$1, $$2 }' Makefile

build: ## Build bin/cks-autoscaler
	go build -ldflags '-X main.version=$(VERSION)' -o bin/ ./cmd/cks-autoscaler

tools: ## Install etcd, Kubernetes, Helm and the linters into the user's cache
	@.ci/tools.sh '$(TOOLS_DIR)' $(TOOLS)

test: tools unit ## Run every test, one control plane at a time
	$(GO_TEST) -p 1 -timeout 30m $(call packages,1)

unit: ## Run the tests that need no control plane
	$(GO_TEST) -timeout 20m $(call packages,0)

race: ## Run the product's tests and the model under the race detector; needs a C compiler
	CGO_ENABLED=1 go build -race ./internal/... ./provider/... ./externalgrpc/...
	CGO_ENABLED=1 $(GO_TEST) -race -p 1 -timeout 30m ./cmd/... ./externalgrpc/... ./internal/... ./provider/... ./test/model

e2e: tools ## Run the end-to-end tests; CLUSTER_AUTOSCALER=PATH runs them with the stock autoscaler
	$(GO_TEST) -timeout 60m -v ./test/e2e

demo: tools ## Watch a simulated cluster grow and shrink
	go run ./test/demo

soak: ## Check the safety rules on 100,000 random histories
	CKS_SEQUENCES=100000 go test ./test/model -timeout 0

fuzz: ## Run every fuzz target for FUZZTIME each
	@.ci/fuzz.sh '$(FUZZTIME)'

bench: tools ## Measure scaling; reads CLUSTER_AUTOSCALER and CLUSTER_AUTOSCALER_INTREE
	go run ./test/bench

lint: ## Vet and lint the Go code, and lint the GitHub workflows
	golangci-lint run ./...
	actionlint

generate: ## Regenerate the gRPC code
	go generate ./externalgrpc/...

manifests: ## Render the manifests; takes IMAGE, KUBE_VERSION, MIN, MAX and OUT
	IMAGE='$(IMAGE)' KUBE_VERSION='$(KUBE_VERSION)' MIN='$(MIN)' MAX='$(MAX)' OUT='$(OUT)' deploy/render.sh

verify: ## Fail if a generated file or go.mod is out of date
	.ci/verify.sh
	go mod tidy -diff

image: ## Build the image IMAGE with BUILDER (docker, podman or buildah)
	$(BUILDER) build --build-arg VERSION='$(VERSION)' -t '$(or $(IMAGE),localhost/cks-autoscaler:$(VERSION))' $(BUILD_FLAGS) .

dist: ## Build a release into dist/; takes IMAGE, VERSION, PLATFORMS and OUT
	@IMAGE='$(IMAGE)' VERSION='$(VERSION)' PLATFORMS='$(PLATFORMS)' OUT='$(OUT)' deploy/release/dist.sh
