# shellcheck shell=bash
# For the tests that need tar archives.

# The release builds without it. Where it is installed, the tests must not be left out.
has_libarchive() {
    pkg-config --exists libarchive || { echo "  left out: it needs libarchive" && return 1; }
}
