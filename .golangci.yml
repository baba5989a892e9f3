version: "2"
run:
  build-tags: [e2e, charts]
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - gochecknoinits
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  exclusions:
    # Closing something that was only read cannot lose anything.
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/kubetend/kubetend]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
