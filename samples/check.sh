#!/usr/bin/env bash
# Runs every sample, from the build folder. Sizes are small and awkward; --full adds the sizes whose
# timings mean something. A failure stops no other sample.
set -uo pipefail

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
failures=0

fail() {
    echo "FAIL: $*"
    failures=$((failures + 1))
}

# expect EXIT_CODE TEXT SAMPLE [ARGUMENT...]
expect() {
    local code=0
    "samples/$3" "${@:4}" >"$scratch/output" 2>&1 || code=$?
    if [[ $code != "$1" ]]; then
        fail "${*:3}: exit code $code"$'\n'"$(cat "$scratch/output")"
    elif [[ -n $2 ]]; then
        printed "$2"
    fi
}

# printed TEXT: the last sample's output holds this text.
printed() {
    grep -qF -- "$1" "$scratch/output" || fail "no \"$1\" in:"$'\n'"$(cat "$scratch/output")"
}

expect 0 "Computed '1024/1024' correct values!" hello
for count in 102400 104729 1; do
    expect 0 "Computed '$count/$count' correct values!" hello "$count"
done
expect 1 "'0' is not a number from 1" hello 0

expect 0 'Each of the 12 items was visited once' geometry
printed 'Dimension 0: 1 is no multiple of 8'

expect 0 'All 64 samples are identical' idct
for value in -1600 -3408 -1960 -336 648 672 200 -288; do
    printed "$(printf '%6d' "$value"{,,,,,,,})"
done

for size in 1 131; do
    expect 0 "both results equal to the CPU's" matmul "$size"
done
cat "$scratch/output"

expect 0 'All results are right' transpose 1 1
expect 0 'All results are right' transpose 67 301
expect 0 'All results are right' transpose 389 132
cat "$scratch/output"

photo=$scratch/photo.jpg
bench/jpeg-tool photo 211x157 "$photo" || fail "generating a photo"
bench/jpeg-tool pnm "$photo" "$scratch/expected.ppm" || fail "decoding it with libjpeg-turbo"
head -c 3000 "$photo" >"$scratch/cut.jpg"
echo 'no picture' >"$scratch/text.jpg"
mean=$(tail -n +4 "$scratch/expected.ppm" | od -An -v -tu1 |
    LC_ALL=C awk '{ for (i = 1; i <= NF; i++) sum += $i; n += NF } END { printf "%.4f", sum / n }')

expect 0 '' decode-file "$photo" "$scratch/decoded.ppm"
cmp "$scratch/decoded.ppm" "$scratch/expected.ppm" || fail "decode-file differs from libjpeg-turbo"
expect 1 'text.jpg: ' decode-file "$scratch/text.jpg" "$scratch/decoded.ppm"

expect 1 'text.jpg: error: ' decode-batch "$scratch"/{text,missing,cut,photo}.jpg
printed 'missing.jpg: error: '
printed 'cut.jpg: warning: '
printed "photo.jpg: 211x157 by the device route, mean $mean"

expect 0 'The host counts the same' own-context "$photo"

mapfile -t many < <(yes "$photo" | head -n 203)
expect 0 '203 images: ' scroll "${many[@]}"
expect 1 '2 images: 1 shown, 0 cancelled, 1 failed' scroll "$photo" "$scratch/text.jpg"

# check_tiff PHOTOMETRIC BANDS COMPRESSION: in tiles and in strips, which both overhang.
check_tiff() {
    raw2tiff -H 15 -w 150 -l 120 -b "$2" -p "$1" "$scratch/expected.ppm" "$scratch/plain.tif"
    tiffcp -c "$3" -t -w 64 -l 48 "$scratch"/{plain,tiles}.tif || fail "tiffcp $*"
    expect 0 '9 of 9 parts by the device route, equal to' tiff-canvas "$scratch/tiles.tif"
    tiffcp -c "$3" -r 32 "$scratch"/{plain,strips}.tif || fail "tiffcp $*"
    expect 0 '4 of 4 parts by the device route, equal to' tiff-canvas "$scratch/strips.tif"
}
check_tiff rgb 3 jpeg # It becomes YCbCr.
check_tiff rgb 3 jpeg:r
check_tiff cmyk 4 jpeg:r
check_tiff minisblack 1 jpeg:r
expect 1 'not interleaved JPEG' tiff-canvas "$scratch/plain.tif"

if [[ ${1-} == --full ]]; then
    samples/matmul || fail matmul
    samples/transpose || fail transpose
fi
echo "samples: $failures failures"
((failures == 0))
