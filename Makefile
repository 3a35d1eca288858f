# Each target that a folder adds is in a .mk file beside its code.

# Property tests draw the same cases every time. Set another seed to look further.
RAPID_SEED ?= 1
export RAPID_SEED

.PHONY: build test lint generate check-generated test-emulated

build:
	CGO_ENABLED=0 go build -o dendra ./cmd/dendra

# go test names skipped tests only under -v, so run it that way and show what matters.
test: SHELL = bash
test:
	@mkdir -p build
	@set -o pipefail; go test -v -tags cuda ./... 2>&1 | tee build/test.log | grep --line-buffered -E '^(ok|FAIL)' || \
		{ grep -vE '^ *(=== |--- PASS)' build/test.log; exit 1; }
	@sed -nE 's/.*: (.* is not (installed|set)).*/skipped tests: \1/p' build/test.log | sort -u

lint:
	go vet ./...
	GOARCH=arm64 go vet ./kernels
	golangci-lint run ./...
	cd kernels/_gen && go vet . && golangci-lint run .
	ruff check .
	mypy $$(git ls-files '*.py')

generate:
	go run -C kernels/_gen .
	go run -tags manual ./cmd/dendra settings-page > docs/settings.md

check-generated: generate
	git diff --exit-code -- kernels docs/settings.md

# The kernels on CPUs that this one is not: AVX2 without AVX-512, no AVX at all, and NEON.
test-emulated:
	RAPID_CHECKS=8 go test -short -exec 'qemu-x86_64 -cpu Haswell,check=off' ./kernels
	RAPID_CHECKS=8 go test -short -exec 'qemu-x86_64 -cpu Nehalem' ./kernels
	RAPID_CHECKS=8 GOARCH=arm64 go test -short -exec qemu-aarch64 ./kernels
	GOARCH=arm64 go test -exec qemu-aarch64 -run '^(ExampleFit.*|TestGivenOrderIsKept|TestSwarmLearnsSeveralClasses)$$' ./train

-include $(wildcard */*.mk */*/*.mk)
