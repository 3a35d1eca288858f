.PHONY: dist check-dist

# Set PLATFORMS to build fewer, as in: make dist PLATFORMS=linux/amd64
dist:
	bash cmd/dendra/release.sh $(PLATFORMS)

check-dist:
	bash cmd/dendra/release.sh "$$(go env GOOS)/$$(go env GOARCH)"
	bash cmd/dendra/release-check.sh
