name: nofluke

on:
  pull_request:
    paths:  # whatever holds your prompts, models, retrieval and tools
      - "**/*.py"
      - "**/*nofluke*"
      - "**/*cases*"
      - "**/*prompt*"
      - "**/*prompt*/**"
      - "**/*model*"
      - "**/*retriev*/**"
      - "**/tools/**"
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read
  pull-requests: write

jobs:
  decide:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      # Install your own project here.
      - uses: REPOSITORY@VERSION
        with:
          profile: ${{ github.event_name == 'pull_request' && 'pr' || 'nightly' }}
          webhook: ${{ github.event_name != 'pull_request' && secrets.NOFLUKE_WEBHOOK || '' }}
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
