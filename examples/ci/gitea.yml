# Copy to .gitea/workflows/charter.yml in the company's repository.
#
# It is safe for pull requests from forks: it names no secret, keeps no token,
# and Charter runs nothing that it finds in the repository.
name: Charter

on: pull_request

env:
  CHARTER_VERSION: latest # set it to the version that your controller runs

jobs:
  plan:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/setup-go@v5
        with:
          go-version: "1.26"
          cache: false

      # Before the checkout, so that no file of the pull request bears on it.
      - name: Install Charter
        run: go install "github.com/charter-controller/charter/cmd/charter@$CHARTER_VERSION"

      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # history says which sign-offs are spent
          persist-credentials: false

      - name: Check
        run: charter check --format github

      # The plan is in this step's log. Exit code 3 means that it needs an owner's sign-off.
      - name: Plan
        env:
          BASE: origin/${{ github.base_ref }}
        run: charter plan "$BASE" HEAD
