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
    - git config --global --add safe.directory "$CI_PROJECT_DIR"
    - status=0
    - slipway check --app . --secrets placeholder || status=$?
    - slipway diff "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --app . --secrets placeholder || [ $? -eq 1 ] || status=2
    - slipway diff "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --app . --secrets placeholder -o html > diff.html 2> /dev/null || true
    - exit $status
  artifacts: {expose_as: Rendered diff, paths: [diff.html], when: always}
