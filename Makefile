GOLANGCI_LINT_VERSION := v2.15.0
TOOLS := $(CURDIR)/.tools

.PHONY: build install dist demo test test-model test-servers soak fuzz lint bench clean

PREFIX ?= /usr/local
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
FUZZTIME ?= 10s
FUZZ ?= ./...

# One way to build, since each other set of flags compiles the model SDKs again, for minutes.
BUILD := env CGO_ENABLED=0 go build -trimpath -ldflags=-s

build:
	$(BUILD) -o bin/ ./cmd/...

install: build
	.ci/lay-out bin "$(DESTDIR)$(PREFIX)"

dist: build
	.ci/dist "$(PLATFORMS)" $(BUILD)

# At a terminal the demo goes on serving. Anywhere else it ends after its story.
demo: build
	@if [ -t 0 ]; then bin/charter demo; else bin/charter demo --exit; fi

# The race detector needs a C compiler, so it is used wherever there is one. It leaves out SQLite's translated C,
# which is slow under it. Leave out no package that uses sync: its copies of generic code would cause false reports.
RACE := $(shell [ "$$(go env CGO_ENABLED)" = 1 ] && command -v "$$(go env CC)" >/dev/null && echo -race -gcflags=modernc.org/libc=-d=checkptr=0 -gcflags=modernc.org/sqlite/lib=-race=false)

test:
	go test $(RACE) -timeout 20m ./...

# Runs the template against a real model: ANTHROPIC_API_KEY, or CHARTER_MODEL with CHARTER_MODEL_URL.
test-model:
	go test -count=1 -timeout 30m -tags model -run '^TestTheTemplateWithARealModel$$' -v ./cmd/charter

# 20,000 reconciles and 100,000 runs. `make test` has the same test at a small size.
soak:
	go test -count=1 -timeout 2h -run '^TestSoak$$' -v ./cmd/charter -soak 20000

# Tests that need another program carry the build tag "servers". Where such a file has the package's
# TestMain, all of its tests run again, on PostgreSQL.
SERVER_FILES = $(shell grep -rl --include='*_test.go' '^//go:build.*servers' ./cmd ./controller ./reconcile ./schema)
ON_POSTGRES = $(dir $(shell grep -l '^func TestMain' $(SERVER_FILES)))
SERVER_TESTS = $(shell grep -ho '^func Test[A-Za-z0-9_]*' $(SERVER_FILES) | cut -c6- | paste -sd'|')
WITH_SERVERS = PATH="$$PATH:$(TOOLS)/conda/bin:$(TOOLS)/npm/node_modules/.bin"
TEST_SERVERS = $(WITH_SERVERS) go test $(RACE) -timeout 20m -tags servers

test-servers:
	.ci/install-servers $(TOOLS)
	@$(TEST_SERVERS) -run '^($(SERVER_TESTS))$$' $(filter-out $(ON_POSTGRES),$(sort $(dir $(SERVER_FILES))))
	@$(TEST_SERVERS) $(ON_POSTGRES)

# Go fuzzes one target at a time. Their seeds, and seeded mutations of those, are part of `make test`.
fuzz:
	@set -e; for dir in $$(go list -f '{{.Dir}}' $(FUZZ)); do \
		for target in $$(grep -hso '^func Fuzz[A-Za-z]*' "$$dir"/*_test.go | cut -c6-); do \
			echo "$$target"; go test -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) "$$dir"; \
		done; \
	done

$(TOOLS)/golangci-lint-$(GOLANGCI_LINT_VERSION):
	GOBIN=$(TOOLS) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)
	mv $(TOOLS)/golangci-lint $@

lint: $(TOOLS)/golangci-lint-$(GOLANGCI_LINT_VERSION)
	@unformatted=$$(gofmt -l bench cmd company-template controller examples reconcile schema); [ -z "$$unformatted" ] || { echo "not gofmt'd: $$unformatted"; exit 1; }
	go vet -tags servers,model ./...
	$< run --build-tags servers,model ./...
	cd bench && go vet ./... && $< run ./...

bench: build
	.ci/install-servers $(TOOLS)
	cd bench && $(WITH_SERVERS) go run . -bin ../bin

clean:
	rm -rf bin dist .tools
