# Save as .github/workflows/gatepost.yml, and set the repository variable GATEPOST_GIT to the address
# and commit of your copy of Gatepost: https://YOUR-HOST/gatepost.git@COMMIT
name: Gatepost

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read
  actions: read # for the upload, in a private repository
  security-events: write

jobs:
  scan:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: pip install "git+$GATEPOST_GIT"
        env:
          GATEPOST_GIT: ${{ vars.GATEPOST_GIT }}
      - id: scan
        run: gatepost scan --format sarif > "$RUNNER_TEMP/gatepost.sarif"
      # A finding fails the scan, and must still be uploaded.
      - if: ${{ !cancelled() && steps.scan.outcome != 'skipped' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ${{ runner.temp }}/gatepost.sarif
          category: gatepost
