name: Check

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with: {go-version: "1.26"}
      - uses: mamba-org/setup-micromamba@v2
      # Tests start servers in namespaces of their own, which Ubuntu denies to users by default.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  macos:
    runs-on: ubuntu-latest
    env: {GOOS: darwin, GOARCH: arm64, CGO_ENABLED: "0"}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with: {go-version: "1.26"}
      - run: go build -trimpath ./cmd/slipway
      - run: go vet -trimpath ./...

  image:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with: {go-version: "1.26"}
      - run: scripts/check-image
