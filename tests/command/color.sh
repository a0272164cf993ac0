#!/usr/bin/env bash
# --srgb, and the colours of the files that are written by default, compared with Little CMS.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

# tagged KIND ARGUMENT...: writes make-jpeg's photo with that profile, which stays in KIND.icc.
tagged() {
    profile "$1" >"$1.icc"
    make-jpeg "${@:2}" | jpegtran -icc "$1.icc"
}

has_profile() {
    djpeg -icc found.icc "$1" >/dev/null
    cmp found.icc "$2"
}

has_no_profile() {
    expect 0 octodct info "$@" --json
    json 'all(.icc_size == 0)'
}

# encodes_as JPEG WxH: the file is cjpeg's of the RGB samples on standard input.
encodes_as() {
    { echo "P6 ${2/x/ } 255" && cat; } | cjpeg -quality 90 | cmp - "$1"
}

test_srgb_is_that_of_little_cms() {
    tagged p3 2 61x43 >b.jpg
    djpeg_samples b.jpg | profile p3 srgb >wanted
    local route
    for route in host device; do
        expect 0 octodct decode b.jpg -o b.raw --srgb --route $route --json
        json ".[0].route == \"$route\""
        cmp b.raw wanted
    done
    expect 0 octodct decode b.jpg -o c.jpg --srgb
    encodes_as c.jpg 61x43 <wanted
    expect 0 octodct decode b.jpg -o b.pnm
    like_djpeg b.pnm b.jpg
    expect 0 octodct info --plan b.jpg --srgb --json
    json '.[0].plan | any(.step + .detail | test("srgb"; "i"))'
}

test_decode_converts_first_and_thumbnail_last() {
    tagged adobe 2 61x43 >b.jpg
    expect 0 octodct thumbnail b.jpg -o plain.raw --size 20
    expect 0 octodct thumbnail b.jpg -o last.raw --size 20 --srgb
    profile adobe srgb <plain.raw | cmp - last.raw
    expect 0 octodct decode b.jpg -o first.jpg --srgb --resize 20x9
    expect 0 octodct decode b.jpg -o whole.ppm --srgb
    expect 0 octodct encode whole.ppm -o - --resize 20x9
    cmp stdout first.jpg
}

test_a_profile_is_carried_between_png_and_jpeg() {
    tagged p3 2 61x43 >b.jpg
    tagged gray 2 61x43 gray >g.jpg
    expect 0 octodct decode b.jpg g.jpg -o png
    read-png icc <png/b.png | cmp - p3.icc
    read-png pixels <png/b.png | cmp - <(djpeg_samples b.jpg)
    expect 0 octodct encode png -o encoded
    expect 0 octodct thumbnail png -o small --size 9
    local folder
    for folder in encoded small; do
        has_profile $folder/b.jpg p3.icc
        has_profile $folder/g.jpg gray.icc
    done
    expect 0 octodct thumbnail png/b.png -o small.png --size 9
    read-png icc <small.png | cmp - p3.icc
    expect 0 octodct verify b.jpg g.jpg --encode 90 --route host
}

test_a_profile_that_is_not_kept_is_applied() {
    tagged p3 2 61x43 >b.jpg
    djpeg_samples b.jpg | profile p3 srgb >wanted
    expect 0 octodct decode b.jpg -o b.png
    local option
    for option in --keep={none,comment,copyright} --srgb; do
        expect 0 octodct decode b.jpg -o c.png "$option"
        expect 0 octodct thumbnail b.png -o d.png --size 99 "$option"
        read-png pixels <c.png | cmp - wanted
        cmp c.png d.png
        equal "$(read-png icc <c.png | wc -c)" 0
        expect 0 octodct encode b.png -o c.jpg "$option" --route device
        encodes_as c.jpg 61x43 <wanted
    done
}

test_an_rgb_profile_in_a_grey_file_is_applied() {
    tagged adobe 2 61x43 gray >g.jpg
    expect 0 octodct decode g.jpg -o rgb.raw --color rgb
    profile adobe srgb <rgb.raw | od -An -v -tu1 -w3 |
        awk '{ print int((19595 * $1 + 38470 * $2 + 7471 * $3 + 32768) / 65536) }' >wanted
    local route
    for route in host device; do
        expect 0 octodct thumbnail g.jpg -o g.png --size 99 --route $route
        read-png pixels <g.png | od -An -v -tu1 -w1 | tr -d ' ' | cmp - wanted
    done
    expect 0 octodct decode g.jpg -o out.jpg
    { echo 'P5 61 43 255' && read-png pixels <g.png; } | cjpeg -quality 90 | cmp - out.jpg
}

test_cmyk_becomes_srgb() {
    tagged cmyk 2 61x43 cmyk >b.jpg
    expect 0 octodct decode b.jpg -o b.raw --color cmyk
    profile cmyk srgb <b.raw >wanted
    expect 0 octodct decode b.jpg -o b.png
    read-png pixels <b.png | cmp - wanted
    expect 0 octodct thumbnail b.jpg -o small.jpg --size 99
    encodes_as small.jpg 61x43 <wanted
    expect 0 octodct decode b.jpg -o b.pnm
    like_djpeg b.pnm b.jpg
    expect 0 octodct decode b.jpg -o ink.jpg --color cmyk
    has_profile ink.jpg cmyk.icc
    expect 1 octodct decode b.jpg -o ink.jpg --color cmyk --srgb
    says '--srgb gives RGB'
}

# PNG's numbers for the gamma and the primaries of Adobe RGB, and for those of sRGB.
adobe=('gAMA\0\0\xb1\x9f' 'cHRM\0\0\x7a\x26\0\0\x80\x84\0\0\xfa\0\0\0\x80\xe8\0\0\x52\x08\0\x01\x15\x58\0\0\x3a\x98\0\0\x17\x70')
srgb=('gAMA\0\0\xb1\x8f' 'cHRM\0\0\x7a\x26\0\0\x80\x84\0\0\xfa\0\0\0\x80\xe8\0\0\x75\x30\0\0\xea\x60\0\0\x3a\x98\0\0\x17\x70')

# near A B: no two bytes of the files are more than one level apart.
near() {
    equal "$(wc -c <"$1")" "$(wc -c <"$2")"
    paste <(od -An -v -tu1 -w1 "$1") <(od -An -v -tu1 -w1 "$2") | awk '($1 - $2) ^ 2 > 1 { exit 1 }'
}

test_gama_and_chrm_state_a_colour_space() {
    expect 0 octodct decode a.jpg -o plain.png
    with_chunks plain.png "${adobe[@]}" >adobe.png
    expect 0 octodct encode adobe.png -o carried.jpg --quality 100 --subsampling 444
    expect 0 octodct decode carried.jpg -o carried.raw --srgb
    djpeg_samples carried.jpg | profile adobe srgb >wanted
    near carried.raw wanted
    expect 0 octodct thumbnail adobe.png -o applied.raw --size 99 --srgb
    djpeg_samples a.jpg | profile adobe srgb >wanted
    near applied.raw wanted

    printf '\x00\x80\xff' | make-png 3x1 8 0 0 >gray.png
    with_chunks gray.png 'gAMA\0\x01\x86\xa0' >linear.png
    expect 0 octodct thumbnail linear.png -o linear.raw --size 9 --srgb
    equal "$(od -An -tu1 linear.raw | xargs)" '0 188 255'

    with_chunks plain.png "${srgb[@]}" >implied.png
    with_chunks plain.png 'sRGB\0' "${adobe[@]}" >overruled.png
    expect 0 octodct encode implied.png overruled.png -o out
    has_no_profile out
}

# profile_chunk PNG: writes the file's iCCP chunk.
profile_chunk() {
    local at
    at=$(grep -boam1 iCCP "$1" | cut -d: -f1)
    dd if="$1" bs=1 skip=$((at - 4)) status=none \
        count=$(($(od -An -tu4 --endian=big -j$((at - 4)) -N4 "$1") + 12))
}

# before_the_end PNG: writes the file with standard input between its pixels and IEND.
before_the_end() {
    head -c -12 "$1" && cat && tail -c 12 "$1"
}

test_grey_is_converted_before_it_is_laid_on_a_colour() {
    tagged gray 2 8x8 gray >g.jpg
    expect 0 octodct decode g.jpg -o g.png
    printf '\x40\xff\x40\x80\x40\x00' | make-png 3x1 8 4 0 >bare.png
    { head -c 33 bare.png && profile_chunk g.png && tail -c +34 bare.png; } >alpha.png
    local level half
    level=$(printf '\x40' | profile gray srgb | od -An -tu1 -N1 | xargs)
    half=$(((level * 128 + 127) / 255))
    ((level != 0x40))
    expect 0 octodct thumbnail alpha.png -o red.png --size 9 --background ff0000
    equal "$(read-png pixels <red.png | od -An -tu1 | xargs)" \
        "$level $level $level $((half + 127)) $half $half 255 0 0"
    equal "$(read-png icc <red.png | wc -c)" 0
    expect 0 octodct encode alpha.png -o red.jpg --background ff0000
    read-png pixels <red.png | encodes_as red.jpg 3x1
    expect 0 octodct thumbnail alpha.png -o red.raw --size 9 --background ff0000
    equal "$(od -An -tu1 -N3 red.raw | xargs)" '64 64 64'
    expect 0 octodct encode alpha.png -o white.jpg
    has_profile white.jpg gray.icc
}

test_cicp_overrules_all_else() {
    tagged adobe 2 61x43 >b.jpg
    expect 0 octodct decode b.jpg -o adobe.png
    with_chunks adobe.png 'cICP\x0c\x0d\0\x01' 'sRGB\0' >p3.png
    expect 0 octodct thumbnail p3.png -o p3.raw --size 99 --srgb
    djpeg_samples b.jpg | profile p3 srgb | cmp - p3.raw
    with_chunks adobe.png 'cICP\x01\x0d\0\x01' >srgb.png
    expect 0 octodct encode srgb.png -o srgb.jpg
    has_no_profile srgb.jpg
    expect 0 octodct decode a.jpg -o plain.png
    local points
    for points in '\x09\x10\0\x01' '\x01\x0d\0\0' '\x02\x0d\0\x01'; do
        with_chunks adobe.png "cICP$points" >c.png
        expect 0 octodct encode c.png -o c.jpg
        has_profile c.jpg adobe.icc
        with_chunks plain.png "cICP$points" >c.png
        expect 2 octodct encode c.png -o c.jpg
        says 'the cICP chunk states HDR'
    done
}

test_only_the_first_colour_chunks_before_the_pixels_count() {
    tagged p3 2 8x8 >b.jpg
    expect 0 octodct decode b.jpg -o p3.png
    expect 0 octodct decode a.jpg -o plain.png
    with_chunks plain.png "${srgb[@]}" "${adobe[@]}" >twice.png
    chunk "${adobe[1]}" | before_the_end plain.png >late.png
    expect 0 octodct encode twice.png late.png -o out
    profile_chunk p3.png | before_the_end plain.png >later.png
    expect 2 octodct encode later.png -o out/later.jpg
    says 'iCCP chunk is damaged or out of place'
    has_no_profile out
}

# loses WORDS ARGUMENT...: decoding warns of the profile in these words, and fails under --strict.
loses() {
    expect 2 octodct decode "${@:2}"
    says "the ICC profile is $1"
    expect 1 octodct decode "${@:2}" --strict
    says "the ICC profile is $1"
}

# tag JPEG ICC: writes the file with the profile, whether or not jpegtran could read it.
tag() {
    local length=$(($(wc -c <"$2") + 16))
    printf '%b' "$(printf '\\xff\\xd8\\xff\\xe2\\x%02x\\x%02x' $((length >> 8)) $((length & 255)))" \
        'ICC_PROFILE\0\x01\x01'
    cat "$2"
    tail -c +3 "$1"
}

test_no_profile_is_lost_in_silence() {
    profile p3 >p3.icc
    profile cmyk >cut.icc
    truncate -s 200 cut.icc
    make-jpeg 1 16x8 cmyk >ink.jpg
    tag ink.jpg cut.icc >b.jpg
    loses incomplete b.jpg -o out.jpg --color cmyk
    expect 0 octodct decode b.jpg -o out.jpg --color cmyk --keep none
    tag ink.jpg p3.icc >b.jpg
    loses 'for another kind' b.jpg -o out.jpg --color cmyk
    loses 'for another kind' b.jpg -o out.jpg
    loses 'for another kind' b.jpg -o out.png

    make-jpeg 1 16x8 bits=12 >deep.jpg
    tag deep.jpg p3.icc >b.jpg
    expect 0 octodct decode b.jpg -o out.png
    read-png icc <out.png | cmp - p3.icc
    loses 'not carried over' b.jpg -o out.png --keep none
    tag deep.jpg cut.icc >b.jpg
    loses incomplete b.jpg -o out.png
    printf link | dd of=p3.icc bs=1 seek=12 conv=notrunc status=none
    tag deep.jpg p3.icc >b.jpg
    loses 'not carried over' b.jpg -o out.png
}

test_a_broken_profile_is_a_warning() {
    expect 0 octodct decode a.jpg -o plain.png
    with_chunks plain.png 'iCCPname\0\0junk' >b.png
    expect 2 octodct encode b.png -o b.jpg
    says 'iCCP chunk is damaged'
    djpeg_samples a.jpg | encodes_as b.jpg 67x45
    expect 1 octodct thumbnail b.png -o b.jpg --size 9 --strict
    profile p3 | head -c 200 >cut.icc
    jpegtran -icc cut.icc a.jpg >cut.jpg
    expect 2 octodct decode cut.jpg -o cut.pnm --srgb
    says 'ICC profile is incomplete'
    like_djpeg cut.pnm a.jpg
    local name
    for name in out.png out.jpg; do
        expect 2 octodct decode cut.jpg -o $name
        says 'ICC profile is incomplete'
    done
    has_no_profile out.jpg
    djpeg_samples a.jpg | encodes_as out.jpg 67x45
}

run_tests
