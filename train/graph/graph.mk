# The build tag cuda leaves out the packages that import Gorgonia, so they are checked without it.
GORGONIA_PACKAGES = ./train/graph ./bench/gorgonia

.PHONY: test-gorgonia lint-gorgonia

test: test-gorgonia
lint: lint-gorgonia

test-gorgonia:
	go test $(GORGONIA_PACKAGES)

lint-gorgonia:
	golangci-lint run --no-config $(GORGONIA_PACKAGES)
