name: CI

on: [push, pull_request]

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    # The formatter and the ABI baseline are those of this release.
    container: debian:bookworm
    timeout-minutes: 60
    steps:
      - name: Install what the actions need
        run: apt-get update && apt-get install --yes bzip2 ca-certificates git
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # The examples of the last release come from the history.
      - uses: mamba-org/setup-micromamba@v2
      - name: Run every check
        run: |
          git config --global --add safe.directory '*'
          bash .ci/run
