GOLANGCI_LINT_VERSION := v2.15.0
TOOLS := $(CURDIR)/.tools

.PHONY: build demo test test-model test-servers lint bench clean

build:
	CGO_ENABLED=0 go build -o bin/ ./cmd/...

# At a terminal the demo goes on serving. Anywhere else it ends after its story.
demo: build
	@if [ -t 0 ]; then bin/charter demo; else bin/charter demo --exit; fi

# The race detector needs a C compiler, so it is used wherever there is one.
RACE := $(shell [ "$$(go env CGO_ENABLED)" = 1 ] && command -v "$$(go env CC)" >/dev/null && echo -race)

test:
	go test $(RACE) -timeout 20m ./...

# Runs the template against a real model: ANTHROPIC_API_KEY, or CHARTER_MODEL with CHARTER_MODEL_URL.
test-model:
	go test -count=1 -timeout 30m -tags model -run '^TestTheTemplateWithARealModel$$' -v ./cmd/charter

# Tests that need another program carry the build tag "servers".
test-servers:
	.ci/install-servers $(TOOLS)
	PATH="$$PATH:$(TOOLS)/conda/bin:$(TOOLS)/npm/node_modules/.bin" go test $(RACE) -timeout 20m -tags servers \
		$$(grep -rl --include='*_test.go' '^//go:build.*servers' cmd controller reconcile schema | xargs -n1 dirname | sort -u | sed 's|^|./|')

$(TOOLS)/golangci-lint-$(GOLANGCI_LINT_VERSION):
	GOBIN=$(TOOLS) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)
	mv $(TOOLS)/golangci-lint $@

lint: $(TOOLS)/golangci-lint-$(GOLANGCI_LINT_VERSION)
	@unformatted=$$(gofmt -l bench cmd company-template controller examples reconcile schema); [ -z "$$unformatted" ] || { echo "not gofmt'd: $$unformatted"; exit 1; }
	go vet -tags servers,model ./...
	$< run --build-tags servers,model,model ./...
	cd bench && go vet ./... && $< run ./...

bench: build
	.ci/install-servers $(TOOLS)
	cd bench && PATH="$$PATH:$(TOOLS)/conda/bin" go run . -bin ../bin

clean:
	rm -rf bin .tools
