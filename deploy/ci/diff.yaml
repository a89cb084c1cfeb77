# .github/workflows/diff.yaml
name: Rendered diff
on:
  pull_request:
  merge_group:
  push: {branches: [main]} # fills the cache that new pull requests start from
permissions: {contents: read, pull-requests: write}
jobs:
  diff:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with: {fetch-depth: 0, persist-credentials: false}
      - uses: your-org/slipway@main # your copy of its repository
        with:
          flags: --kube-version=1.33
