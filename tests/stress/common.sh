# shellcheck shell=bash
# What the check-* scripts share. Each builds in a folder of its own beside the sources.
set -euo pipefail

source_folder=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
jobs=$(nproc)

# enter_build NAME [ARGUMENT...]: changes to build-NAME, configured with the arguments.
enter_build() {
    [[ -f $source_folder/configure ]] || autoreconf -i "$source_folder"
    mkdir -p "$source_folder/build-$1"
    cd "$source_folder/build-$1"
    "$source_folder/configure" -q --disable-shared "${@:2}"
}

build() {
    make -s -j"$jobs" V=0 "$@" >build.log 2>&1 || {
        cat build.log
        return 1
    }
}

fail() {
    echo "${0##*/}: $*" >&2
    exit 1
}
