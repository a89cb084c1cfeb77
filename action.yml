name: slipway review
description: Check what Argo CD will render, and comment on the pull request with what changes.
inputs:
  app:
    description: Files or directories of Applications and ApplicationSets, one to a line.
    default: .
  base:
    description: The revision to compare with. The checkout must have it.
    default: origin/${{ github.base_ref }}
  secrets:
    description: placeholder, or decrypt if the job has the keys.
    default: placeholder
  flags:
    description: More flags for check and diff, one to a line, such as --kube-version=1.33.
    default: ""
  token:
    description: A token that may comment. Empty, the review is only in the job's summary.
    default: ${{ github.token }}
runs:
  using: composite
  steps:
    - uses: actions/setup-go@v6
      with: {go-version: "1.26", cache: false}
    # slipway takes a cached render only from the very same binary, so that is kept too.
    - uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/slipway-kept
        key: slipway-${{ runner.os }}-${{ runner.arch }}-${{ github.run_id }}
        restore-keys: slipway-${{ runner.os }}-${{ runner.arch }}-
    - name: Review
      id: review
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/deploy/ci/review.sh"
      env:
        APP: ${{ inputs.app }}
        BASE: ${{ inputs.base }}
        SECRETS: ${{ inputs.secrets }}
        FLAGS: ${{ inputs.flags }}
    - uses: actions/upload-artifact@v4
      id: page
      if: ${{ !cancelled() && steps.review.outputs.reported }}
      with:
        name: slipway-diff
        path: ${{ runner.temp }}/slipway-diff.html
    # A pull request from a fork has no token that may write.
    - name: Comment
      if: ${{ !cancelled() && steps.review.outputs.reported && inputs.token && github.event.pull_request.head.repo.full_name == github.repository }}
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/deploy/ci/comment.sh"
      env:
        TOKEN: ${{ inputs.token }}
        NUMBER: ${{ github.event.pull_request.number }}
        PAGE: ${{ steps.page.outputs.artifact-url }}
