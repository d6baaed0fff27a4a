nofluke:
  image: python:3.12
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
      changes: &nofluke-files  # whatever holds your prompts, models, retrieval and tools
        - "**/*.py"
        - "**/*{nofluke,cases,prompt,model}*"
        - "**/{*prompt*,*retriev*,tools}/**/*"
  variables:
    NOFLUKE_UNDECIDED: fail  # or warn, to let an INCONCLUSIVE merge request through
    GIT_DEPTH: "0"  # the whole history, to find where the branch left its base
    FF_USE_NEW_BASH_EVAL_STRATEGY: "true"  # without it, some runners report every failure as exit code 1
  resource_group: nofluke-$CI_COMMIT_REF_SLUG  # of two jobs at once, only one's history would be kept
  allow_failure: {exit_codes: [103]}  # undecided, under warn
  script:
    - pip install "git+https://github.com/REPOSITORY@VERSION"
    # Install your own project here.
    - |
      if [ "$NOFLUKE_UNDECIDED" != fail ] && [ "$NOFLUKE_UNDECIDED" != warn ]; then
        echo "NOFLUKE_UNDECIDED takes fail or warn. Nothing was run."
        exit 2
      fi
    - |
      if [ "$CI_PIPELINE_SOURCE" = merge_request_event ]; then
        unset NOFLUKE_WEBHOOK  # setting it to nothing under `variables` would not override the project's
        export NOFLUKE_BASE="${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}"
        suite_at_base=$(git ls-tree "$NOFLUKE_BASE" SUITE_IN_SHELL)
        if [ -f SUITE_IN_SHELL ] && [ -z "$suite_at_base" ]; then
          echo "This merge request adds the suite, so it is not compared with the base branch."
          set -- --continue
        else
          set -- --continue --profile pr
        fi
        if [ -f .nofluke-runs.jsonl.gz ]; then
          nofluke import .nofluke-runs.jsonl.gz --keep-own --store .nofluke ||
            echo "Warning: the default branch's runs could not be added to this job's history."
        fi
      elif [ "$CI_PIPELINE_SOURCE" = schedule ]; then
        # A scheduled job is there to look afresh, so only a retry of it continues.
        mkdir -p .nofluke
        if [ "$CI_PIPELINE_ID" -gt "$(cat .nofluke/last-scheduled 2>/dev/null || echo 0)" ]; then
          echo "$CI_PIPELINE_ID" > .nofluke/last-scheduled
          set -- --profile nightly
        else
          set -- --continue --profile nightly
        fi
      else
        set -- --continue
      fi
    - |
      export NOFLUKE_STORE="${NOFLUKE_STORE:-.nofluke}"  # the cached folder, wherever the suite is
      code=0
      nofluke run SUITE_IN_SHELL "$@" --html report.html --junit report.xml --json report.json || code=$?
      # A run that spent its budget is INCONCLUSIVE too, and warn does not let that pass.
      finished='import json, sys; sys.exit(json.load(sys.stdin.buffer)["stop"] != "finished")'
      if { [ "$code" = 3 ] || [ "$code" = 4 ]; } && python -I -c "$finished" < report.json; then
        echo "Where more calls can help, retrying this job adds them to this run."
        if [ "$NOFLUKE_UNDECIDED" = warn ]; then
          echo "Warning: this change is not shown to be good. The job is allowed to fail because NOFLUKE_UNDECIDED is warn."
          code=103
        fi
      fi
      exit "$code"
  artifacts:
    when: always
    paths: [report.html]
    reports: {junit: report.xml}
  # Without `unprotect`, a job's caches depend on its branch and on the role of whoever started it.
  cache:
    - {key: nofluke-request-$CI_MERGE_REQUEST_IID, paths: [.nofluke], when: always, unprotect: true}
    - {key: nofluke-runs, paths: [.nofluke-runs.jsonl.gz], policy: pull, unprotect: true}
  after_script:
    - |
      if [ -f .nofluke/store.db ]; then
        nofluke prune --keep 10 --delete-beyond 100 --suite SUITE_IN_SHELL --store .nofluke
      fi

nofluke-default-branch:
  extends: nofluke
  rules:
    - if: $CI_COMMIT_BRANCH != $CI_DEFAULT_BRANCH
      when: never
    - if: $CI_PIPELINE_SOURCE == "schedule"  # add a nightly schedule to the project
    - if: $CI_PIPELINE_SOURCE == "push"
      changes: *nofluke-files
  # Any developer can write to an unprotected cache, so this job only ever writes its runs there.
  cache:
    - {key: nofluke, paths: [.nofluke], when: always}
    - {key: nofluke-runs, paths: [.nofluke-runs.jsonl.gz], when: always, policy: push, unprotect: true}
  after_script:
    - nofluke publish --json report.json
    - |
      if [ -f .nofluke/store.db ]; then
        nofluke prune --keep 10 --delete-beyond 100 --suite SUITE_IN_SHELL --store .nofluke
        nofluke export --output .nofluke-runs.jsonl.gz --store .nofluke
      fi
