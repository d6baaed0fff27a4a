nofluke:
  image: python:3.12
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"  # add a nightly schedule to the project
      variables: {PROFILE: nightly}
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
      variables: {PROFILE: pr, NOFLUKE_WEBHOOK: ""}
      changes:  # whatever holds your prompts, models, retrieval and tools
        - "**/*.py"
        - "**/*{nofluke,cases,prompt,model}*"
        - "**/{*prompt*,*retriev*,tools}/**/*"
  cache:
    key: nofluke
    paths: [.nofluke]
    when: always  # a failed run is history too
  script:
    - pip install "git+https://github.com/REPOSITORY@VERSION"
    # Install your own project here.
    - nofluke run --profile "$PROFILE" --html report.html --junit report.xml --json report.json
  after_script:
    - nofluke publish --json report.json
  artifacts:
    when: always
    paths: [report.html]
    reports: {junit: report.xml}
