.PHONY: dist check-dist

# Set PLATFORMS to build fewer, as in: make dist PLATFORMS=linux/amd64
dist:
	bash cmd/dendra/release.sh $(PLATFORMS)

check-dist:
	bash cmd/dendra/release.sh "$$(go env GOOS)/$$(go env GOARCH)"
	bash cmd/dendra/release-check.sh

# The two systems that the tests do not run on.
.PHONY: check-platforms
check-platforms:
	GOOS=windows GOARCH=amd64 go build -o build/windows/ ./cmd/dendra
	GOOS=darwin GOARCH=arm64 go build -o build/darwin/ ./cmd/dendra
