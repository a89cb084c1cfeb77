version: 2
project_name: slipway

builds:
  - main: ./cmd/slipway
    # Workers and builds rely on Unix processes, so there is no Windows build.
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/slipway/slipway/plugin.version=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - name_template: "slipway_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    files: [LICENSE, README.md, CHANGELOG.md, plugin.yaml, deploy, docs, testdata/examples]

checksum:
  name_template: checksums.txt

sboms:
  - artifacts: archive

release:
  # The release workflow publishes it once the archives pass their test.
  draft: true
  prerelease: auto
