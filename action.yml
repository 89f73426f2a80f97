name: refloat check
description: Checks a GitOps repository, and says on the pull request what the push will do.

inputs:
  folder:
    description: The folder to check.
    default: .
  base:
    description: The revision to compare with. With none, as on a push, all findings are reported.
    default: ${{ github.base_ref || github.event.merge_group.base_ref }}
  arguments:
    description: More arguments for `refloat check`, separated by white space.
    default: ""
  comment:
    description: Whether to keep a comment on the pull request. That needs the permission to write pull requests.
    default: "true"
  sarif:
    description: Whether to upload the findings to code scanning. That needs the permission to write security events.
    default: "false"
  token:
    description: The token for the comment.
    default: ${{ github.token }}

outputs:
  reports:
    description: The folder that holds comment.md, check.json and check.sarif.
    value: ${{ steps.check.outputs.reports }}

runs:
  using: composite
  steps:
    - id: program
      name: Look for refloat
      shell: bash
      run: |
        if ! command -v refloat; then
          cd "$GITHUB_ACTION_PATH"
          source=$(find Cargo.lock crates -type f -print0 | sort -z | xargs -0 sha256sum | sha256sum | cut -c1-16)
          echo "key=refloat-$ImageOS-$RUNNER_ARCH-$source" >> "$GITHUB_OUTPUT"
          echo "$RUNNER_TEMP/refloat/bin" >> "$GITHUB_PATH"
        fi
    - id: restored
      if: steps.program.outputs.key
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/refloat
        key: ${{ steps.program.outputs.key }}
    - name: Build refloat
      if: steps.program.outputs.key && steps.restored.outputs.cache-hit != 'true'
      shell: bash
      # Cargo starts in the action's own folder, so that no setting of the checked repository applies.
      run: |
        cd "$GITHUB_ACTION_PATH"
        rustup toolchain install 1.95 --profile minimal
        cargo +1.95 install --locked --path crates/refloat --root "$RUNNER_TEMP/refloat"
    - if: steps.program.outputs.key && steps.restored.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/refloat
        key: ${{ steps.program.outputs.key }}
    - id: check
      name: Check
      shell: bash
      env:
        FOLDER: ${{ inputs.folder }}
        BASE: ${{ inputs.base }}
        ARGUMENTS: ${{ inputs.arguments }}
        PULL_REQUEST: ${{ inputs.comment == 'true' && github.event.pull_request.number || '' }}
        GH_TOKEN: ${{ inputs.token }}
      run: bash "$GITHUB_ACTION_PATH/pipelines/github.sh"
    - if: inputs.sarif == 'true'
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ steps.check.outputs.reports }}/check.sarif
        category: refloat/${{ inputs.folder }}
    - name: Pass or fail
      shell: bash
      env:
        STATUS: ${{ steps.check.outputs.status }}
      run: exit "$STATUS"
