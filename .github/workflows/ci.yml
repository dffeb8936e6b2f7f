name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.12", "3.13", "3.14"]
    # .ci/run installs Debian packages as root.
    container: python:${{ matrix.python }}-bookworm
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # It installs from a clone of the checkout too.
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: git config --system --add safe.directory '*'
      - run: .ci/run
