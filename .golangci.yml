version: "2"
run:
  build-tags: [cuda, manual]
linters:
  default: standard
  enable: [errorlint, misspell, nolintlint, unconvert, usetesting]
  exclusions:
    generated: strict
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
