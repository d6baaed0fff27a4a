name: nofluke

on:
  pull_request:
    # Whatever holds your prompts, models, retrieval and tools. Delete this line if you make the job a
    # required check, since GitHub waits for ever for a required job that did not start.
    paths: ["**/*.py", "**/*nofluke*", "**/*cases*", "**/*prompt*", "**/*prompt*/**", "**/*model*", "**/*retriev*/**", "**/tools/**"]
  push:  # gives pull requests the history of what was merged
    branches: ["DEFAULT_BRANCH"]
    paths: ["**/*.py", "**/*nofluke*", "**/*cases*", "**/*prompt*", "**/*prompt*/**", "**/*model*", "**/*retriev*/**", "**/tools/**"]
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read
  pull-requests: write

concurrency: ${{ github.workflow }}-${{ github.ref }}  # of two jobs at once, only one's history would be kept

jobs:
  decide:
    runs-on: ubuntu-latest
    env:
      NOFLUKE_BASE: origin/${{ github.base_ref || github.ref_name }}  # what the profile pr compares with
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0  # the whole history, to find where the branch left its base
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      # Install your own project here.
      - name: Look for the suite on the base branch
        id: base
        if: github.event_name == 'pull_request'
        run: |
          start=$(git merge-base HEAD "$NOFLUKE_BASE")
          found=$(git ls-tree "$start" SUITE_IN_SHELL)
          if [ -f SUITE_IN_SHELL ] && [ -z "$found" ]; then
            echo "::notice title=nofluke::This pull request adds the suite, so it is not compared with the base branch."
            echo "adds-suite=true" >> "$GITHUB_OUTPUT"
          fi
      - uses: REPOSITORY@VERSION
        with:
          suite: SUITE_IN_YAML
          # A push, and the pull request that adds the suite, run it with no profile.
          profile: ${{ github.event_name != 'push' && steps.base.outputs.adds-suite != 'true' && (github.event_name == 'pull_request' && 'pr' || 'nightly') || '' }}
          undecided: fail  # or warn, to let an INCONCLUSIVE pull request through
          webhook: ${{ github.event_name != 'pull_request' && secrets.NOFLUKE_WEBHOOK || '' }}
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
