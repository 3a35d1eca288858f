#!/usr/bin/env bash
# Uses dendra from outside the checkout in each way that the docs offer: from this platform's archives
# and .deb in dist/, from "go install" of the committed tree, and as a library of another module.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/../.." && pwd)
module=$(cd "$checkout" && go list -m)
commit=$(git -C "$checkout" rev-parse HEAD)
(cd "$checkout/dist" && sha256sum --check --quiet SHA256SUMS)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

for archive in "$checkout"/dist/*_"$(go env GOOS)_$(go env GOARCH)".tar.gz; do tar -xf "$archive"; done
dpkg-deb -x "$checkout"/dist/*_"$(go env GOARCH)".deb deb
test -s deb/usr/share/man/man1/dendra-train.1.gz

# Go fetches the module from a local clone in place of its home.
git init -q --bare -b main origin.git
git -C "$checkout" push -q "$work/origin.git" HEAD:refs/heads/main
export GOPRIVATE=$module CGO_ENABLED=0 GOFLAGS=-trimpath
export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="url.file://$work/origin.git.insteadOf" GIT_CONFIG_VALUE_0="https://$module"
export GIT_ALLOW_PROTOCOL=file
GOBIN=$work/installed go install "$module/cmd/dendra@$commit"

for program in dendra*/dendra deb/usr/bin/dendra installed/dendra; do
  "$program" train sample:wdbc -o model.json > printed
  grep -q 'Held-out accuracy' printed
  echo "ok: $program"
done

mkdir service
cd service
go mod init service
cat > main.go <<GO
package main

import (
	"fmt"
	"log"

	"$module/models"
)

func main() {
	m, err := models.Load("../model.json")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(m.Classes()[m.Row(make([]float32, len(m.Inputs())))])
}
GO
go get "$module/models@$commit"
go build
test "$(./service)" = B
size=$(wc -c < service)
echo "ok: a program that only predicts takes $size bytes"
test "$size" -lt 5000000
