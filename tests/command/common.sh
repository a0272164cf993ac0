# shellcheck shell=bash
# What the tests of the command share. They start in the build folder and work in a scratch folder.
# A test is a function whose name starts with test_; the script ends with run_tests.

set -euo pipefail
shopt -s inherit_errexit

source_folder=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
export source_folder
[[ -x tools/octodct ]] || { echo "run this in the build folder, after make check" >&2 && exit 1; }
PATH=$PWD/tools:$PWD/tests/command:$PATH
export LC_ALL=C

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() {
    printf 'FAIL: %s\n' "$*" >&2
    exit 1
}

# expect CODE COMMAND...: runs the command, with its output in the files stdout and stderr.
expect() {
    local wanted=$1 code=0
    shift
    "$@" >stdout 2>stderr || code=$?
    [[ $code == "$wanted" ]] || fail "exit code $code instead of $wanted: $*"$'\n'"$(cat stderr)"
}

# says TEXT: the last command's standard error holds this text.
says() {
    grep -qF -- "$1" stderr || fail "no '$1' in: $(cat stderr)"
}

# json FILTER: the jq filter is true of the array of the last command's JSON lines.
json() {
    jq -es "$1" stdout >/dev/null || fail "not $1: $(cat stdout)"
}

equal() {
    [[ $1 == "$2" ]] || fail "'$1' instead of '$2'"
}

# holds FOLDER NAME...: the folder holds these files and no other but the record of outputs.
holds() {
    equal "$(cd "$1" && find . ! -type d ! -name .octodct-record | cut -c3- | sort)" "$(printf '%s\n' "${@:2}" | sort)"
}

# Folders of equal outputs still differ in their records.
diff() {
    command diff --exclude .octodct-record "$@"
}

# like_djpeg PNM DJPEG_ARGUMENT...
like_djpeg() {
    { djpeg -pnm "${@:2}" 2>/dev/null || (($? == 2)); } | cmp - "$1"
}

# The samples that djpeg gives, without their header.
djpeg_samples() {
    djpeg -pnm "$@" | tail -n +4
}

# chunk TYPE_AND_DATA: writes a PNG chunk of under 256 bytes. gzip's trailer has the CRC, reversed.
chunk() {
    printf '%b' "$1" >body
    local crc
    read -ra crc < <(gzip <body | tail -c 8 | od -An -N4 -tx1)
    printf '%b' "\\0\\0\\0\\x$(printf %02x $(($(wc -c <body) - 4)))" "$1" \
        "\\x${crc[3]}\\x${crc[2]}\\x${crc[1]}\\x${crc[0]}"
}

# with_chunks PNG CHUNK...: writes the file with these chunks after its header.
with_chunks() {
    head -c 33 "$1"
    local each
    for each in "${@:2}"; do
        chunk "$each"
    done
    tail -c +34 "$1"
}

# Every test runs in an empty folder, where a.jpg is a 67x45 photo.
run_tests() {
    local name
    for name in $(compgen -A function test_); do
        echo "$name"
        mkdir "$scratch/$name"
        cd "$scratch/$name"
        make-jpeg 1 67x45 >a.jpg
        "$name"
    done
}
