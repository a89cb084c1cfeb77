# Copy this job into .gitlab-ci.yml, and set SLIPWAY_IMAGE to the image that you built.
rendered-diff:
  image: {name: $SLIPWAY_IMAGE, entrypoint: [""]}
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
    SLIPWAY_CACHE_DIR: $CI_PROJECT_DIR/.slipway-cache
  cache: {key: slipway, paths: [.slipway-cache], when: always}
  script:
    # The image's user owns neither its home directory nor the checkout.
    - export HOME="$(mktemp -d)"
    - git config --global safe.directory '*'
    # The job's own files must not count as part of the change.
    - printf '/.slipway-cache\n/diff.html\n' > "$HOME/ignore"
    - git config --global core.excludesFile "$HOME/ignore"
    # Only merged-results pipelines and merge trains set the first variable. In those, the second is too old.
    - base="${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}..."
    - status=0
    - slipway check --base "$base" --app . --secrets placeholder || status=$?
    - slipway diff "$base" --app . --secrets placeholder || [ $? -eq 1 ] || status=2
    - slipway diff "$base" --app . --secrets placeholder -o html > diff.html 2> /dev/null || true
    - exit $status
  artifacts: {expose_as: Rendered diff, paths: [diff.html], when: always}
