# Copy to .github/workflows/charter.yml in the company's repository.
#
# It is safe for pull requests from forks: it has no secret and no token that
# can write, and Charter runs nothing that it finds in the repository.
name: Charter

on: pull_request

permissions:
  contents: read

env:
  CHARTER_VERSION: latest # set it to the version that your controller runs

jobs:
  plan:
    runs-on: ubuntu-latest
    timeout-minutes: 10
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

      - name: Plan
        env:
          BASE: origin/${{ github.base_ref }}
        run: |
          code=0
          charter plan "$BASE" HEAD --format markdown --max-bytes 1000000 >> "$GITHUB_STEP_SUMMARY" || code=$?
          if [ "$code" = 3 ]; then
            echo "::error::This needs an owner's sign-off. The plan is on the run's summary page."
          fi
          exit "$code"
