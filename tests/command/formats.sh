#!/usr/bin/env bash
# The file formats that decode writes, and the metadata that they carry.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

test_png_has_the_same_pixels_and_metadata_on_every_route() {
    make-jpeg 1 301x200 6 >b.jpg
    for route in device hybrid host; do
        expect 0 octodct decode b.jpg -o $route.png --route $route --json
        json ".[0].route == \"$route\""
        read-png pixels <$route.png | cmp - <(djpeg_samples b.jpg)
        read-png exif <$route.png | cmp - <(read-png exif <device.png)
        expect 0 octodct decode b.jpg -o $route-9.png --route $route --png-level 9
        cmp $route-9.png device-9.png
    done
    cmp device.png hybrid.png
    (($(wc -c <device.png) < $(wc -c <host.png)))
}

test_png_holds_the_same_pixels_at_every_level() {
    local level
    for level in 0 1 9; do
        expect 0 octodct decode a.jpg -o $level.png --png-level $level
        read-png pixels <$level.png | cmp - <(djpeg_samples a.jpg)
    done
    (($(wc -c <0.png) > $(wc -c <1.png) && $(wc -c <1.png) > $(wc -c <9.png)))
    local color
    for color in gray rgba; do
        expect 0 octodct decode a.jpg -o out.png --color $color
        read-png pixels <out.png | cmp - <(octodct decode a.jpg -o - --format raw --color $color)
    done
}

test_the_name_picks_the_format() {
    expect 0 octodct decode a.jpg -o out.PPM
    like_djpeg out.PPM a.jpg
    expect 0 octodct decode a.jpg -o - --format ppm
    like_djpeg stdout a.jpg
    expect 0 octodct decode a.jpg -o unknown
    read-png pixels <unknown | cmp - <(djpeg_samples a.jpg)
    expect 0 octodct decode a.jpg -o out.png --format pnm
    like_djpeg out.png a.jpg
}

test_an_unknown_extension_needs_a_format() {
    expect 1 octodct decode a.jpg -o out.image
    says 'out.image: no format has this extension'
    holds . a.jpg stdout stderr
    expect 0 octodct decode a.jpg -o out.image --format pnm
    like_djpeg out.image a.jpg
    expect 0 octodct decode a.jpg -o ./.hidden
    read-png pixels <.hidden | cmp - <(djpeg_samples a.jpg)
}

test_npy() {
    local pair dictionary
    for pair in 'rgb:45, 67, 3' 'gray:45, 67' 'rgb-planar:3, 45, 67' 'ycbcr-planes:4579,'; do
        expect 0 octodct decode a.jpg -o out.npy --color "${pair%:*}"
        expect 0 octodct decode a.jpg -o out.raw --color "${pair%:*}"
        dictionary="{'descr': '|u1', 'fortran_order': False, 'shape': (${pair#*:}), }"
        printf '\x93NUMPY\x01\x00\x76\x00%-117s\n' "$dictionary" | cat - out.raw | cmp - out.npy
    done
}

test_jpeg_equals_cjpeg() {
    expect 0 octodct decode a.jpg -o out.jpg
    djpeg a.jpg | cjpeg -quality 90 | cmp - out.jpg
    expect 0 octodct decode a.jpg -o out.jpg --quality 40 --color gray
    djpeg -grayscale a.jpg | cjpeg -quality 40 | cmp - out.jpg
    expect 1 octodct decode a.jpg -o wide.jpg --resize 65501x1
    says '65501x1 is too large for jpeg'
}

# profile CLASS_AND_SPACES: an ICC profile of 70,000 bytes, which takes two chunks in a JPEG.
profile() {
    printf '\x00\x01\x11\x70none\x02\x10\x00\x00%s%12sacsp%24s' "$1" '' ''
    printf '\x00\x00\x00\x00\x00\x00\xf6\xd6\x00\x01\x00\x00\x00\x00\xd3\x2d'
    head -c 52 /dev/zero
    seq 100000 109980 | tr -d '\n'
    head -c 9982 /dev/zero
}

test_a_profile_is_kept_while_it_fits() {
    profile 'mntrRGB XYZ ' >rgb.icc
    jpegtran -icc rgb.icc a.jpg >tagged.jpg
    expect 0 octodct decode tagged.jpg -o out.png
    read-png icc <out.png | cmp - rgb.icc
    expect 0 octodct decode tagged.jpg -o out.jpg --fit 16x16
    djpeg -icc out.icc out.jpg >/dev/null
    cmp out.icc rgb.icc
    expect 0 octodct decode tagged.jpg -o gray.jpg --color gray
    expect 0 octodct info gray.jpg --json
    json '.[0].icc_size == 0'
}

test_a_cmyk_profile_is_kept_only_with_cmyk_pixels() {
    profile 'prtrCMYKLab ' >cmyk.icc
    make-jpeg 2 24x16 cmyk | jpegtran -icc cmyk.icc >tagged.jpg
    expect 2 octodct decode tagged.jpg -o rgb.jpg
    says 'the ICC profile is broken'
    expect 0 octodct decode tagged.jpg -o cmyk.jpg --color cmyk
    expect 0 octodct info rgb.jpg cmyk.jpg --json
    json 'map([.colorspace, .icc_size]) == [["ycbcr", 0], ["cmyk", 70000]]'
}

# tag_with_damage OFFSET:BYTES: makes bad.icc, and tagged.jpg with that profile.
tag_with_damage() {
    profile 'mntrRGB XYZ ' >bad.icc
    printf %b "${1#*:}" | dd of=bad.icc bs=1 seek="${1%:*}" conv=notrunc status=none
    jpegtran -icc bad.icc a.jpg >tagged.jpg
}

test_a_malformed_profile_costs_no_png() {
    local damage
    for damage in '0:\x7f' '0:\x00\x00\x00\x04' '3:\x6fnone\x04' '12:link' '12:????' '20:????' \
        '36:????' '64:\xff' '128:\xff' '131:\x01'; do
        tag_with_damage "$damage"
        expect 2 octodct decode tagged.jpg -o out.png
        if [[ $damage == 0:* ]]; then # It states a wrong size.
            says 'the ICC profile is incomplete'
        else
            says 'the ICC profile is broken'
        fi
        read-png pixels <out.png | cmp - <(djpeg_samples a.jpg)
        read-png icc <out.png | cmp - /dev/null
    done
}

test_jpeg_keeps_a_profile_that_png_would_refuse() {
    tag_with_damage '131:\x01'
    expect 0 octodct decode tagged.jpg -o out.jpg
    djpeg -icc out.icc out.jpg >/dev/null
    cmp out.icc bad.icc
}

test_the_orientation_is_reset_once_applied() {
    local seed
    for seed in 1 2; do # Both byte orders.
        make-jpeg $seed 24x16 6 >turned.jpg
        make-jpeg $seed 24x16 1 >upright.jpg
        expect 0 octodct decode turned.jpg -o kept.jpg
        expect 0 octodct decode turned.jpg -o applied.jpg --orient
        expect 0 octodct info kept.jpg applied.jpg --json
        json 'map([.width, .orientation, .exif_size > 0]) == [[24, 6, true], [16, 1, true]]'

        expect 0 octodct decode turned.jpg -o applied.png --orient
        expect 0 octodct decode upright.jpg -o upright.png
        read-png exif <applied.png >applied.exif
        [[ -s applied.exif ]]
        read-png exif <upright.png | cmp - applied.exif
    done
}

run_tests
