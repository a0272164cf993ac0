#!/usr/bin/env bash
# 12-bit and lossless files, which the device route decodes whichever libjpeg-turbo is there.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

# decode FILE ARGUMENT...
decode() {
    expect 0 octodct decode "$@" --route device --json
    json 'all(.route == "device")'
}

# numbers TYPE [ENDIAN]: standard input as one number a line.
numbers() {
    od -An -v -t "$1" -w"${1#u}" ${2:+--endian="$2"} | tr -d ' '
}

has_version_3() {
    [[ $(octodct --version) != *'libjpeg-turbo '@(2|3.0).* ]]
}

# The checksums are those of `djpeg -pnm` of libjpeg-turbo 3.2.
test_pnm_is_djpegs() {
    local sum kind
    while read -r sum kind; do
        # shellcheck disable=SC2086
        make-jpeg 1 67x45 $kind >in.jpg
        decode in.jpg -o out.pnm
        equal "$(sha256sum <out.pnm | cut -c-16) $kind" "$sum $kind"
    done <<'END'
f082ede3fcfa98af bits=12
974da306eabe5683 bits=12 gray progressive
3f021bb6996a847a bits=12 cmyk
12158d9bfaf6b447 gray bits=16 predictor=1
ac0ffeb2da71a730 rgb bits=9 predictor=7
84dbf6d19c74c1f3 rgb predictor=5
52e3110be1503605 gray bits=3 predictor=4
END
}

# Four pixels with one code, for a difference of zero, so every sample is 2048.
test_two_components_go_to_arrays_only() {
    printf '%b' '\xff\xd8\xff\xc3\x00\x0e\x0c\x00\x02\x00\x02\x02\x01\x11\x00\x02\x11\x00' \
        '\xff\xc4\x00\x14\x00\x01' '\x00'{,,,,,,,,,,,,,,,} \
        '\xff\xda\x00\x0a\x02\x01\x00\x02\x00\x01\x00\x00\x00\xff\xd9' >in.jpg
    decode in.jpg -o out.raw
    equal "$(numbers u2 <out.raw | xargs)" '2048 2048 2048 2048 2048 2048 2048 2048'
    local name
    for name in out.png out.pnm; do
        expect 1 octodct decode in.jpg -o "$name"
        says 'npy or raw'
    done
}

test_npy_and_raw_hold_the_same_samples() {
    make-jpeg 1 67x45 bits=12 >in.jpg
    local format order='<'
    for format in pnm raw npy; do
        decode in.jpg -o out.$format
    done
    json '.[0].precision == 12'
    cmp <(tail -n +4 out.pnm | numbers u2 big) <(numbers u2 <out.raw)
    [[ $(printf '\1\0' | numbers u2) == 1 ]] || order='>'
    printf '\x93NUMPY\x01\x00\x76\x00%-117s\n' \
        "{'descr': '${order}u2', 'fortran_order': False, 'shape': (45, 67, 3), }" |
        cat - out.raw | cmp - out.npy
}

test_png_repeats_the_bits_to_fill_its_range() {
    local bits bytes factor divisor
    while read -r bits bytes factor divisor; do
        make-jpeg 1 67x45 rgb bits="$bits" predictor=4 >in.jpg
        decode in.jpg -o out.png
        decode in.jpg -o out.raw
        cmp <(read-png pixels <out.png | numbers "u$bytes" big) \
            <(numbers "u$bytes" <out.raw | awk "{ print int(\$1 * $factor / $divisor) }")
    done <<'END'
16 2 1 1
12 2 4097 256
8 1 1 1
2 1 85 1
END
}

test_orientation_crop_and_mirror() {
    make-jpeg 1 67x45 gray bits=16 predictor=1 6 >in.jpg
    decode in.jpg -o whole.raw
    decode in.jpg -o row.raw --orient --crop 45x1+0+2 --mirror
    cmp <(numbers u2 <whole.raw | awk 'NR % 67 == 3') <(numbers u2 <row.raw)
}

test_info() {
    make-jpeg 1 67x45 bits=12 progressive >b.jpg
    make-jpeg 1 67x45 gray bits=14 predictor=6 >c.jpg
    make-jpeg 1 67x45 predictor=2 >ycbcr.jpg
    expect 0 octodct info b.jpg c.jpg
    equal "$(cat stdout)" "\
b.jpg: 67x45, ycbcr 4:2:0, progressive, 12 bits
c.jpg: 67x45, gray 1x1, lossless, 14 bits, predictor 6"
    expect 0 octodct info --json a.jpg b.jpg c.jpg ycbcr.jpg
    json 'map([.process, .precision, .predictor]) ==
        [["baseline", 8, 0], ["progressive", 12, 0], ["lossless", 14, 6], ["lossless", 8, 2]]'
    expect 0 octodct info --plan --json c.jpg
    json '.[0].plan | .[0].step == "predict" and .[-1].detail == "67x45 gray, 6030 bytes"'
}

test_check() {
    make-jpeg 1 67x45 bits=12 >b.jpg
    make-jpeg 1 67x45 gray bits=16 predictor=1 >c.jpg
    make-jpeg 1 67x45 cmyk bits=10 predictor=7 >d.jpg
    expect 0 octodct check b.jpg c.jpg d.jpg --route device
    head -c -100 c.jpg >cut.jpg
    if has_version_3; then
        expect 2 octodct check cut.jpg --route device --json
        json '.[0].message | contains("Premature end")'
    else
        expect 1 octodct check cut.jpg --route device --json
        json '.[0].message | contains("libjpeg-turbo 3")'
    fi
}

test_what_cannot_work_is_refused() {
    make-jpeg 1 67x45 bits=12 >b.jpg
    make-jpeg 1 67x45 gray bits=16 predictor=1 >c.jpg
    expect 1 octodct thumbnail a.jpg b.jpg -o small --size 16
    says 'b.jpg: 12-bit samples cannot be resized'
    holds small a.jpg
    expect 1 octodct decode b.jpg -o out.png --fit 16x16
    says '12-bit samples cannot be resized'
    expect 1 octodct decode c.jpg -o out.jpg
    says '16-bit samples cannot be encoded'
    expect 1 octodct decode c.jpg -o out.png --scale 1/2
    says 'a lossless file cannot be scaled'
    [[ ! -e out.png && ! -e out.jpg ]]
}

test_verify_and_bench_claim_only_what_they_compared() {
    make-jpeg 1 67x45 bits=12 >b.jpg
    make-jpeg 1 67x45 gray predictor=1 >c.jpg
    local briefly=(--route device --seconds 0.01 --runs 1 --batch 2 --measure 'device,libjpeg')
    if has_version_3; then
        expect 0 octodct verify a.jpg b.jpg c.jpg --json
        json 'map([.identical, .status, .route]) == [range(3) | [true, "ok", "device"]]'
        expect 0 octodct bench "${briefly[@]}" b.jpg c.jpg --json
        json '.[0].identical and .[0].routes.host == 0 and .[1].images_per_second > 0'
    else
        expect 1 octodct verify a.jpg b.jpg c.jpg --json
        json 'map(.identical) == [true, false, false] and (.[1].message | contains("turbo 3"))'
        expect 1 octodct bench "${briefly[@]}" b.jpg
        says 'b.jpg: cannot be compared'
    fi
}

run_tests
