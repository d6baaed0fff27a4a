name: nofluke
description: Run a nofluke suite, publish its decision, and fail unless it ships. Set up Python 3.11 or later first.

inputs:
  suite:
    description: The suite file.
    default: nofluke.yaml
  profile:
    description: One of the suite's profiles.
    default: ""
  name:
    description: Tells apart the comment, artifact and history of several suites in one repository.
    default: nofluke
  extras:
    description: Extras to install, such as browser,similar.
    default: ""
  webhook:
    description: An address to alert on confirmed drift.
    default: ""
  token:
    description: For the comment. It needs pull-requests write.
    default: ${{ github.token }}

outputs:
  exit-code:
    description: 0 ship, 1 hold, 2 bad input, 3 inconclusive, 4 canary, 5 could not finish.
    value: ${{ steps.run.outputs.code }}

runs:
  using: composite
  steps:
    - name: Install
      shell: bash
      env:
        EXTRAS: ${{ inputs.extras }}
      run: python -m pip install --quiet "$GITHUB_ACTION_PATH${EXTRAS:+[$EXTRAS]}"
    - name: Restore history
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/${{ inputs.name }}-store
        key: ${{ inputs.name }}--${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: ${{ inputs.name }}--
    - name: Run
      id: run
      shell: bash
      env:
        SUITE: ${{ inputs.suite }}
        PROFILE: ${{ inputs.profile }}
        OUT: ${{ runner.temp }}/${{ inputs.name }}
      run: |
        code=0
        nofluke run "$SUITE" ${PROFILE:+--profile "$PROFILE"} --store "$OUT-store" \
          --html "$OUT.html" --markdown "$OUT.md" --json "$OUT.json" || code=$?
        echo "code=$code" >> "$GITHUB_OUTPUT"
    - name: Save history
      if: always()
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/${{ inputs.name }}-store
        key: ${{ inputs.name }}--${{ github.run_id }}-${{ github.run_attempt }}
    - name: Upload the report
      if: always()
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.name }}-report
        path: ${{ runner.temp }}/${{ inputs.name }}.html
        overwrite: true
    - name: Publish
      if: always()
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        NOFLUKE_WEBHOOK: ${{ inputs.webhook }}
        NAME: ${{ inputs.name }}
        OUT: ${{ runner.temp }}/${{ inputs.name }}
      run: nofluke publish --name "$NAME" --markdown "$OUT.md" --json "$OUT.json"
    - name: Decide
      shell: bash
      env:
        CODE: ${{ steps.run.outputs.code }}
      run: exit "${CODE:-5}"
