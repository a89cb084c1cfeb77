#!/usr/bin/env bash
# Keeps one comment on a pull request up to date with the review.
set -euo pipefail

mark="<!-- slipway review $REVIEW -->"
issues=$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/issues
api() { curl --silent --show-error --fail --header @<(echo "Authorization: Bearer $TOKEN") "$@"; }

method=POST url=$issues/$NUMBER/comments
for ((page = 1; ; page++)); do
  comments=$(api "$issues/$NUMBER/comments?per_page=100&page=$page")
  id=$(jq --arg mark "$mark" 'first(.[] | select(.body | startswith($mark)) | .id)' <<<"$comments")
  [[ -z $id ]] || method=PATCH url=$issues/comments/$id
  [[ -z $id && $(jq length <<<"$comments") == 100 ]] || break
done

{
  echo "$mark"
  cat "$RUNNER_TEMP/slipway-diff.md"
  printf '\n[The whole diff of %s, as a page](%s)\n' "$LABEL" "$PAGE"
} | jq --raw-input --slurp '{body: .}' | api --request "$method" --header 'Content-Type: application/json' --data-binary @- "$url" >/dev/null
