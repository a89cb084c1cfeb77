name: slipway review
description: Check what Argo CD will render, and comment on the pull request with what changes.
inputs:
  app:
    description: Files or directories of Applications and ApplicationSets, one to a line.
    default: .
  base:
    description: >-
      The revision whose merge base with HEAD is compared with. The checkout must have its history.
      The default is the target branch of the pull request or merge queue, or else the default branch.
    default: ""
  secrets:
    description: placeholder, or decrypt if the job has the keys.
    default: placeholder
  flags:
    description: More flags for check and diff, one to a line, such as --kube-version=1.33.
    default: ""
  name:
    description: >-
      Tells this review's comment, artifact and cache from those of the workflow's other reviews.
      Set it if one job has two reviews, or if several jobs call one reusable workflow.
    default: ${{ github.job }} ${{ toJSON(matrix) }}
  token:
    description: A token that may comment. Empty, the review is only in the job's summary.
    default: ${{ github.token }}
runs:
  using: composite
  steps:
    - name: Name the review
      id: names
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/deploy/ci/names.sh"
      env:
        NAME: ${{ inputs.name }}

    # Caches are saved by steps of their own, since actions/cache saves nothing when the job fails.
    - uses: actions/cache/restore@v4
      id: program
      with:
        path: ${{ runner.temp }}/slipway-bin
        key: slipway-program-${{ steps.names.outputs.program }}
    - uses: actions/setup-go@v6
      if: ${{ steps.program.outputs.cache-hit != 'true' }}
      with: {go-version: "1.26", cache: false}
    - name: Compile slipway
      if: ${{ steps.program.outputs.cache-hit != 'true' }}
      shell: bash
      run: go build -C "$GITHUB_ACTION_PATH" -buildvcs=false -trimpath -o "$RUNNER_TEMP/slipway-bin/slipway" ./cmd/slipway
    - uses: actions/cache/save@v4
      if: ${{ steps.program.outputs.cache-hit != 'true' }}
      with:
        path: ${{ runner.temp }}/slipway-bin
        key: slipway-program-${{ steps.names.outputs.program }}

    # slipway takes a cached render only from the very same program.
    - uses: actions/cache/restore@v4
      id: renders
      with:
        path: ${{ runner.temp }}/slipway-cache
        key: slipway-renders-${{ steps.names.outputs.program }}-${{ steps.names.outputs.review }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: slipway-renders-${{ steps.names.outputs.program }}-${{ steps.names.outputs.review }}-
    - name: Review
      id: review
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/deploy/ci/review.sh"
      env:
        APP: ${{ inputs.app }}
        BASE: ${{ inputs.base }}
        TARGET_BRANCH: ${{ github.base_ref || github.event.merge_group.base_ref }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
        SECRETS: ${{ inputs.secrets }}
        FLAGS: ${{ inputs.flags }}
    # No later run could restore the cache of a merge queue's temporary branch.
    - uses: actions/cache/save@v4
      if: ${{ !cancelled() && steps.renders.outputs.cache-primary-key && github.event_name != 'merge_group' }}
      with:
        path: ${{ runner.temp }}/slipway-cache
        key: ${{ steps.renders.outputs.cache-primary-key }}

    - uses: actions/upload-artifact@v4
      id: page
      if: ${{ !cancelled() && steps.review.outputs.reported }}
      with:
        name: slipway-diff-${{ steps.names.outputs.review }}
        path: ${{ runner.temp }}/slipway-diff.html
        overwrite: true
    # A pull request from a fork has no token that may write.
    - name: Comment
      if: ${{ !cancelled() && steps.review.outputs.reported && inputs.token && github.event.pull_request.head.repo.full_name == github.repository }}
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/deploy/ci/comment.sh"
      env:
        TOKEN: ${{ inputs.token }}
        NUMBER: ${{ github.event.pull_request.number }}
        PAGE: ${{ steps.page.outputs.artifact-url }}
        REVIEW: ${{ steps.names.outputs.review }}
        LABEL: ${{ steps.names.outputs.label }}
