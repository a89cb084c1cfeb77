#!/usr/bin/env bash
# Names the program and the review, in characters that a cache key, an artifact and a comment all accept.
set -euo pipefail
export LC_ALL=C

digest() { git hash-object --stdin | cut -c "1-$1"; }

source=$(cd "$GITHUB_ACTION_PATH" && find go.* cmd generators internal plugin -type f -print0 | sort -z | xargs -0 cat | digest 40)

# The default name ends in the job's matrix as JSON, which is null for a job with no matrix.
label=$(printf %s "${NAME% null}" | tr -cs 'A-Za-z0-9._' - | cut -c 1-60)
label=${label%-}

{
  echo "program=$RUNNER_OS-$RUNNER_ARCH-$source"
  echo "label=$label"
  # Two names can have one label, and two workflows can have one name.
  echo "review=$label-$(printf '%s\n' "$GITHUB_WORKFLOW" "$NAME" | digest 8)"
} >>"$GITHUB_OUTPUT"
