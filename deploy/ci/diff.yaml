# .github/workflows/diff.yaml
name: Rendered diff
on: pull_request
permissions: {contents: read, pull-requests: write}
jobs:
  diff:
    runs-on: ubuntu-latest
    env:
      ROOT_APP: root.yaml
      BASE: origin/${{ github.base_ref }}
    steps:
      - uses: actions/checkout@v5
        with: {fetch-depth: 0, persist-credentials: false}
      - uses: actions/setup-go@v6
        with: {go-version: "1.26", cache: false}
      - name: Install slipway from your copy of its source
        run: git clone "$SOURCE" "$RUNNER_TEMP/slipway" && go install -C "$RUNNER_TEMP/slipway" ./cmd/slipway
        env:
          SOURCE: ${{ vars.SLIPWAY_SOURCE }}
      - name: Compare
        run: slipway diff "$BASE" --app "$ROOT_APP" -o markdown > "$RUNNER_TEMP/diff.md" || [ $? -eq 1 ]
      - name: Comment
        run: gh pr comment "$NUMBER" --body-file "$RUNNER_TEMP/diff.md" --edit-last --create-if-none
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
