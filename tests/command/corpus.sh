#!/usr/bin/env bash
# Decodes the public test files and checks each against its line in INDEX.tsv.
#
#   corpus.sh [FOLDER [OPTION...]]
#
# FOLDER holds conformance/, awkward/ and perhaps photos/; the default is ../shared beside the
# source tree, and without that the test is skipped. Options go to decode and verify. Run it in the
# build folder, or name the command in $OCTODCT. It needs neither djpeg nor jq.
set -uo pipefail
shopt -s nullglob

octodct=${OCTODCT:-$PWD/tools/octodct}
corpus=${1:-$(dirname "$0")/../../../shared}
options=(--route device "${@:2}")
if (($# == 0)) && [[ ! -d $corpus/conformance ]]; then
    echo "skipped: no $corpus/conformance"
    exit 77
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
problems=0
deep='SOF type 0xc3|data precision 12'

problem() {
    ((++problems > 20)) || echo "FAIL: $*"
}

# field NAME LINE: the value of a JSON string field, or nothing.
field() {
    [[ $2 =~ \"$1\":\ \"([^\"]*)\" ]] && echo "${BASH_REMATCH[1]}"
}

# check_file JSON_LINE EXIT_CODE SHA256
check_file() {
    local statuses=(ok error warning) file status hash=-
    file=$(field file "$1")
    status=$(field status "$1")
    [[ $status == error ]] || read -r hash _ < <(sha256sum <"$(field output "$1")")
    [[ $status == "${statuses[$2]}" ]] || problem "$file: $status instead of ${statuses[$2]}"
    [[ $hash == "$3" || $2 == 1 ]] || problem "$file: other pixels than in INDEX.tsv"
}

verify() {
    "$octodct" verify "$@" "${options[@]}" >"$scratch/log" 2>&1 || problem "verify $1"
    grep -v ': took the ' "$scratch/log" | tail -n 10
}

# check_set NAME EXIT_CODE_COLUMN SHA256_COLUMN
check_set() {
    local folder=$corpus/$1 report=$scratch/$1.json name code hash line count=0
    # A search of the folder would pass over the multi-picture files.
    local inputs=("$folder" "$folder"/*/*.mpo) comparable=()
    "$octodct" decode "${inputs[@]}" -o "$scratch/$1" --format pnm --json "${options[@]}" >"$report"
    (($? <= 2)) || problem "$1: decode crashed"

    while IFS=$'\t' read -r name code hash; do
        count=$((count + 1))
        # INDEX.tsv has no pixels for these, and only libjpeg-turbo 3 can verify them.
        if $has_hashes && grep -F "$name" "$folder/INDEX.tsv" | grep -qE "$deep"; then
            continue
        fi
        comparable+=("$folder/$name")
        if ! line=$(grep -F "\"file\": \"$folder/$name\"," "$report"); then
            problem "$1/$name: not decoded"
        elif [[ $line == *'"status": "ok"'*'"route": "host", "reason": ""'* ]]; then
            problem "$1/$name: took the host route without a reason"
        elif $has_hashes; then
            check_file "$line" "$code" "$hash"
        fi
    done < <(tail -n +2 "$folder/INDEX.tsv" | cut -f "1,$2,$3")
    ((count > 0)) || problem "$1: no files in INDEX.tsv"
    rm -rf "${scratch:?}/$1"

    echo "$1: $count files"
    sed -E 's/.*"status": ("[a-z]*").*"route": ([^,]*), "reason": ("[^"]*").*/\1 \2 \3/' "$report" |
        sort | uniq -c
    verify "${comparable[@]}"
}

# The hashes are those of libjpeg-turbo 2.1. Any other version is its own reference, through verify.
version=$("$octodct" --version) || exit 1
has_hashes=false
[[ $version == *'libjpeg-turbo 2.1.'* ]] && has_hashes=true
echo "${version//$'\n'/, }; comparing hashes: $has_hashes"

check_set conformance 9 10
check_set awkward 3 4
[[ ! -d $corpus/photos ]] || verify "$corpus/photos"

echo "$problems problems"
((problems == 0))
