name: nofluke
description: Run a nofluke suite, publish its decision, and fail unless it ships. Set up Python 3.11 or later first.

inputs:
  suite:
    description: The suite file.
    default: nofluke.yaml
  profile:
    description: One of the suite's profiles.
    default: ""
  undecided:
    description: What a finished run that is INCONCLUSIVE or CANARY does to the job, fail or warn.
    default: fail
  name:
    description: Tells apart the comment, artifact and history of several suites, or of the jobs of a matrix.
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
    # A cache is found by its path as well as its key, so changing either would lose users' history.
    - name: Restore history
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/${{ inputs.name }}-store
        key: ${{ inputs.name }}--${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: ${{ inputs.name }}--
    # Once a pull request has saved a store, the step above finds only that one. No pull request saves
    # under this second key, so it always finds the newest runs of the base branch, or else the default one.
    - name: Restore the base branch's runs
      if: github.event_name == 'pull_request'
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/${{ inputs.name }}-runs.jsonl.gz
        key: ${{ inputs.name }}-runs--${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: ${{ inputs.name }}-runs--
    - name: Add the base branch's runs
      if: github.event_name == 'pull_request'
      shell: bash
      env:
        OUT: ${{ runner.temp }}/${{ inputs.name }}
      run: |
        if [ ! -f "$OUT-runs.jsonl.gz" ]; then
          echo "The cache has no runs of the base branch. A scheduled job or a push there saves them."
        elif ! nofluke import "$OUT-runs.jsonl.gz" --keep-own --store "$OUT-store"; then
          echo "::warning title=nofluke::The base branch's runs could not be added to this job's history."
        fi
    - name: Run
      id: run
      shell: bash
      env:
        SUITE: ${{ inputs.suite }}
        PROFILE: ${{ inputs.profile }}
        UNDECIDED: ${{ inputs.undecided }}
        EVENT: ${{ github.event_name }}
        ATTEMPT: ${{ github.run_attempt }}
        OUT: ${{ runner.temp }}/${{ inputs.name }}
      run: |
        options=(--store "$OUT-store" --html "$OUT.html" --markdown "$OUT.md" --json "$OUT.json")
        if [[ -n "$PROFILE" ]]; then options+=(--profile "$PROFILE"); fi
        # A scheduled job is there to look afresh, so only a re-run of it continues.
        if [[ "$EVENT" == pull_request* || "$ATTEMPT" -gt 1 ]]; then options+=(--continue); fi

        code=0
        if [[ "${UNDECIDED:-fail}" == fail || "$UNDECIDED" == warn ]]; then
          # Cancelling a job signals only this shell. The run must hear of it, and stop before its store is saved.
          nofluke run "$SUITE" "${options[@]}" &
          trap 'kill -TERM $! || true; wait; echo "code=5" >> "$GITHUB_OUTPUT"; exit 5' INT TERM
          wait $! || code=$?
        else
          echo "::error title=nofluke::The input undecided takes fail or warn. Nothing was run."
          rm -f "$OUT.md" "$OUT.json"  # an earlier step's report must not be published as this one's
          code=2
        fi
        echo "code=$code" >> "$GITHUB_OUTPUT"

        # A run that spent its budget is INCONCLUSIVE too.
        finished='import json, sys; sys.exit(json.load(sys.stdin.buffer)["stop"] != "finished")'
        if [[ "$code" == [34] ]]; then
          if python -I -c "$finished" < "$OUT.json"; then
            printf '\nWhere more calls can help, re-running this job adds them to this run.\n' | tee -a "$OUT.md"
          else
            echo "unfinished=true" >> "$GITHUB_OUTPUT"
          fi
        fi
    - name: Trim history
      if: always()
      shell: bash
      env:
        SUITE: ${{ inputs.suite }}
        EVENT: ${{ github.event_name }}
        OUT: ${{ runner.temp }}/${{ inputs.name }}
      run: |
        if [ ! -f "$OUT-store/store.db" ]; then exit 0; fi
        nofluke prune --keep 10 --delete-beyond 100 --suite "$SUITE" --store "$OUT-store" ||
          echo "::warning title=nofluke::The history could not be trimmed."
        if [ "$EVENT" != pull_request ]; then
          nofluke export --output "$OUT-runs.jsonl.gz" --store "$OUT-store" ||
            echo "::warning title=nofluke::This run could not be passed on to pull requests."
        fi
    - name: Save history
      if: always()
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/${{ inputs.name }}-store
        key: ${{ inputs.name }}--${{ github.run_id }}-${{ github.run_attempt }}
    - name: Save the runs for pull requests
      if: always() && github.event_name != 'pull_request'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/${{ inputs.name }}-runs.jsonl.gz
        key: ${{ inputs.name }}-runs--${{ github.run_id }}-${{ github.run_attempt }}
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
        UNFINISHED: ${{ steps.run.outputs.unfinished }}
        UNDECIDED: ${{ inputs.undecided }}
      run: |
        if [[ "$CODE" != [34] || "$UNDECIDED" != warn ]]; then exit "${CODE:-5}"; fi
        if [[ -n "$UNFINISHED" ]]; then
          echo "::error title=nofluke::The run did not finish, so undecided: warn does not let it pass."
          exit "$CODE"
        fi
        if [[ "$CODE" == 3 ]]; then decision=INCONCLUSIVE; else decision=CANARY; fi
        echo "::warning title=nofluke::$decision: this change is not shown to be good. The job passes because of undecided: warn."
