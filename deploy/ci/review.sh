#!/usr/bin/env bash
# The action's main step. It fails on a new finding, an app that the change breaks or an
# incomplete review, but not on a difference.
set -euo pipefail

slipway=${SLIPWAY:-$RUNNER_TEMP/slipway-bin/slipway}
export SLIPWAY_CACHE_DIR=$RUNNER_TEMP/slipway-cache

args=("--secrets=$SECRETS")
while IFS= read -r line; do [[ -z $line ]] || args+=("--app=$line"); done <<<"$APP"
while IFS= read -r line; do [[ -z $line ]] || args+=("$line"); done <<<"$FLAGS"

# A new pull request can restore only the caches of its target branch and of the default branch.
if [[ -z $BASE && -z $TARGET_BRANCH && $GITHUB_REF == "refs/heads/$DEFAULT_BRANCH" ]]; then
  echo "There is no change to review on the default branch. Rendering its apps, to fill the cache."
  "$slipway" tree "${args[@]}" || true # An app that is already broken fails no job.
  exit 0
fi

# The base is a branch, and not the event's commit, so that the apps which track that branch get the change.
branch=${TARGET_BRANCH:-$DEFAULT_BRANCH}
base=${BASE:-origin/${branch#refs/heads/}}
merge_base=${base%...}...

status=0
"$slipway" check "${args[@]}" --base="$merge_base" -o github || status=$?
"$slipway" diff "${args[@]}" -o markdown -- "$merge_base" >"$RUNNER_TEMP/slipway-diff.md" || (($? == 1)) || status=2
if [[ -s $RUNNER_TEMP/slipway-diff.md ]]; then
  "$slipway" diff "${args[@]}" -o html -- "$merge_base" >"$RUNNER_TEMP/slipway-diff.html" 2>/dev/null || true # The run above has reported.
  cat "$RUNNER_TEMP/slipway-diff.md" >>"$GITHUB_STEP_SUMMARY"
  echo reported=true >>"$GITHUB_OUTPUT"
fi
exit "$status"
