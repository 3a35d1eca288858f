#!/usr/bin/env bash
# Builds the release in dist/: an archive for each OS/ARCH given (by default all), and for Linux also a
# CUDA archive and a .deb. Needs GNU tar, zip and dpkg-deb. VERSION overrides the version from git.
set -euo pipefail
cd "$(dirname "$0")/../.."
[ $# -gt 0 ] || set -- {linux,darwin,windows}/{amd64,arm64}
version=${VERSION:-$(git describe --tags --match 'v[0-9]*' 2>&- || echo "v0.0.0+$(git rev-parse --short HEAD)")}
SOURCE_DATE_EPOCH=$(git log -1 --format=%ct)
export SOURCE_DATE_EPOCH CGO_ENABLED=0
umask 022
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
rm -rf dist
mkdir dist

# What every archive holds besides the program.
extras=$stage/extras
mkdir -p "$extras"/{completions,licenses}
cp -r README.md CHANGELOG.md docs "$extras"
go build -tags manual -ldflags "-X main.version=$version" -o "$stage/manual" ./cmd/dendra
"$stage/manual" man-pages "$extras/man"
for shell in bash zsh fish powershell; do "$stage/manual" completion $shell > "$extras/completions/dendra.$shell"; done
for os in linux darwin windows; do
  GOOS=$os go list -tags cuda -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/dendra
done | sort -u | cat - <(echo "go $(go env GOROOT)") | while read -r module folder; do
  find "$folder" -maxdepth 1 -type f \( -iname '*licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) -exec cat {} + > "$extras/licenses/${module//\//_}.txt"
done

# archive NAME OS ARCH TAGS
archive() {
  cp -r "$extras" "$stage/$1"
  GOOS=$2 GOARCH=$3 go build -tags "$4" -trimpath -ldflags "-s -w -X main.version=$version" -o "$stage/$1/" ./cmd/dendra
  if [ "$2" = windows ]; then
    (cd "$stage" && zip -qr - "$1") > "dist/$1.zip"
  else
    tar -C "$stage" --sort=name --owner=0 --group=0 --mtime="@$SOURCE_DATE_EPOCH" -czf "dist/$1.tar.gz" "$1"
  fi
}

# deb NAME ARCH packs the folder of an archive.
deb() {
  local from=$stage/$1 root=$stage/deb-$2
  install -D "$from/dendra" "$root/usr/bin/dendra"
  install -Dm644 "$from/completions/dendra.bash" "$root/usr/share/bash-completion/completions/dendra"
  install -Dm644 "$from/completions/dendra.zsh" "$root/usr/share/zsh/vendor-completions/_dendra"
  install -Dm644 "$from/completions/dendra.fish" "$root/usr/share/fish/vendor_completions.d/dendra.fish"
  install -Dm644 -t "$root/usr/share/man/man1" "$from"/man/*
  gzip -9n "$root"/usr/share/man/man1/*
  mkdir -p "$root/usr/share/doc/dendra" "$root/DEBIAN"
  cp -r "$from"/{README.md,CHANGELOG.md,docs,licenses} "$root/usr/share/doc/dendra"
  cat > "$root/DEBIAN/control" <<CONTROL
Package: dendra
Version: ${version#v}
Architecture: $2
Maintainer: $(git log -1 --format='%cn <%ce>')
Section: science
Priority: optional
Suggests: gcc, ghdl, iverilog, yosys
Description: train small classifiers on tables and export them as verified circuits
CONTROL
  dpkg-deb --root-owner-group -Zgzip --build "$root" "dist/dendra_${version#v}_$2.deb"
}

for platform in "$@"; do
  os=${platform%/*} arch=${platform#*/}
  archive "dendra_${version#v}_${os}_$arch" "$os" "$arch" ""
  if [ "$os" = linux ]; then
    archive "dendra-cuda_${version#v}_${os}_$arch" "$os" "$arch" cuda
    deb "dendra_${version#v}_${os}_$arch" "$arch"
  fi
done
(cd dist && sha256sum dendra* > SHA256SUMS && cat SHA256SUMS)
