# Builds and tries the files of a release, and keeps them with the run. Publishing is done by hand.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    # The packages are for this release of Debian.
    container: debian:bookworm
    timeout-minutes: 30
    steps:
      - name: Install what the actions need
        run: apt-get update && apt-get install --yes bzip2 ca-certificates git
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - name: Build the tarball, the sdist, the wheel and the Debian packages
        run: |
          git config --global --add safe.directory '*'
          packaging/build-release dist
      - name: Match the tag with the version
        if: github.ref_type == 'tag'
        run: test -e "dist/octodct-${GITHUB_REF_NAME#v}.tar.gz"
      - name: Try the wheel on the oldest and the newest Python
        run: |
          packaging/need-packages pocl-opencl-icd
          packaging/check-wheel dist/python/*.whl
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: dist
          if-no-files-found: error

  # Not in a container, which would allow no mounts.
  check:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/download-artifact@v4
        with:
          name: release
          path: dist
      - name: Install each in a bare Debian 12
        run: |
          sudo git config --system --add safe.directory '*'
          sudo packaging/check-release dist
