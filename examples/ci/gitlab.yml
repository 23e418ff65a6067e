# Copy to .gitlab-ci.yml in the company's repository.
#
# It is safe for merge requests from forks: it needs no variable and no token,
# and Charter runs nothing that it finds in the repository.
charter:
  image: golang:1.26
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    CHARTER_VERSION: latest # set it to the version that your controller runs
    GIT_DEPTH: "0" # history says which sign-offs are spent
  before_script:
    # Outside the checkout, so that no file of the merge request bears on it.
    - (cd / && go install "github.com/charter-controller/charter/cmd/charter@$CHARTER_VERSION")
    # Charter doesn't read a folder that git ignores.
    - rm -rf .charter-reports && mkdir .charter-reports && echo '*' > .charter-reports/.gitignore
  script:
    - charter check --format gitlab > .charter-reports/check.json
    # A fork has this commit too, though it may not have the target branch.
    # Exit code 3 means that the plan needs an owner's sign-off.
    - charter plan "$CI_MERGE_REQUEST_DIFF_BASE_SHA" HEAD --format markdown --max-bytes 0 > .charter-reports/plan.md
  after_script:
    - cat .charter-reports/plan.md || cat .charter-reports/check.json
  artifacts:
    when: always
    expose_as: Charter plan
    paths: [.charter-reports/plan.md]
    reports:
      codequality: .charter-reports/check.json
