#!/usr/bin/env bash
# The action's main step. It fails on a finding or a broken app, but not on a difference.
set -euo pipefail

kept=$RUNNER_TEMP/slipway-kept
source_id=$(cd "$GITHUB_ACTION_PATH" && find go.* cmd generators internal plugin -type f -print0 | sort -z | xargs -0 cat | git hash-object --stdin)
slipway=${SLIPWAY:-$kept/bin/$source_id/slipway}
if [[ ! -x $slipway ]]; then
  rm -rf "$kept"
  go build -C "$GITHUB_ACTION_PATH" -buildvcs=false -o "$slipway" ./cmd/slipway
fi
export SLIPWAY_CACHE_DIR=$kept/cache

args=("--secrets=$SECRETS")
while IFS= read -r line; do [[ -z $line ]] || args+=("--app=$line"); done <<<"$APP"
while IFS= read -r line; do [[ -z $line ]] || args+=("$line"); done <<<"$FLAGS"

status=0
"$slipway" check "${args[@]}" -o github || status=$?
"$slipway" diff "${args[@]}" -o markdown -- "$BASE" >"$RUNNER_TEMP/slipway-diff.md" || (($? == 1)) || status=2
if [[ -s $RUNNER_TEMP/slipway-diff.md ]]; then
  "$slipway" diff "${args[@]}" -o html -- "$BASE" >"$RUNNER_TEMP/slipway-diff.html" 2>/dev/null || true # The run above has reported.
  cat "$RUNNER_TEMP/slipway-diff.md" >>"$GITHUB_STEP_SUMMARY"
  echo reported=true >>"$GITHUB_OUTPUT"
fi
exit "$status"
