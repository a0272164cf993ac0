#!/usr/bin/env bash
# thumbnail and --keep. The Python tests compare the same steps with Pillow.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

test_sizes_go_to_their_folders() {
    mkdir -p in/sub
    make-jpeg 2 801x403 6 >in/sub/turned.jpg
    make-jpeg 3 300x200 cmyk >in/ink.jpg
    local route
    for route in host hybrid device; do
        expect 0 octodct thumbnail in -o $route --size 10,90x50 --route $route --json
        json "all(.route == \"$route\")"
        json '.[1].outputs | map([.width, .height]) == [[5, 10], [25, 50]]'
        diff -r host $route
    done
    holds host {10,90x50}/{ink,sub/turned}.jpg
    expect 0 octodct thumbnail in -o one --size 90x50
    diff -r one host/90x50
    expect 0 octodct info one --json
    json 'map([.colorspace, .exif_size]) == [["ycbcr", 0], ["ycbcr", 0]]'
    expect 0 octodct thumbnail in -o png --size 30x20 --cover --format png --json
    json 'all(.width == 30 and .height == 20 and (.output | endswith(".png")))'
}

test_a_small_image_is_only_encoded() {
    expect 0 octodct thumbnail a.jpg -o out --size 67 --quality 70
    djpeg a.jpg | cjpeg -quality 70 | cmp - out/a.jpg
}

test_a_second_run_makes_only_what_is_missing() {
    expect 0 octodct thumbnail . -o . --size 8,16
    rm 16/a.jpg
    echo kept >8/a.jpg
    expect 0 octodct thumbnail . -o . --size 8,16 --update
    holds . a.jpg {8,16}/a.jpg stdout stderr
    equal "$(cat 8/a.jpg)" kept
}

test_bad_usage() {
    local size
    for size in 0 '8,' x 8x8x 8x0 70000 ../8 00000000000000000000000000000008; do
        expect 1 octodct thumbnail a.jpg -o out --size "$size"
        says 'expected N, WxH, Wx or xH'
    done
    expect 1 octodct thumbnail a.jpg -o out --size 8,8
    says twice
    expect 1 octodct thumbnail a.jpg -o out.jpg --size 8,9
    says 'several sizes need a folder'
    expect 1 octodct thumbnail a.jpg -o out
    says 'no size given'
    expect 1 octodct thumbnail a.jpg -o out --size 8 --keep icc,place
    says "--keep 'place': expected icc, exif"
    holds . a.jpg stdout stderr
}

test_keep_applies_to_png_and_jpeg() {
    make-jpeg 2 24x16 6 >turned.jpg
    # JFIF with 300 dots an inch, and a comment.
    { printf '\xff\xd8\xff\xfe\x00\x07hello' && tail -c +3 turned.jpg; } |
        sed 's/\(JFIF\x00..\)\x00\x00\x01\x00\x01/\1\x01\x01\x2c\x01\x2c/' >b.jpg
    expect 0 octodct decode b.jpg -o usual.jpg --mirror
    expect 0 octodct decode b.jpg -o none.jpg --keep none
    expect 0 octodct info usual.jpg none.jpg --json
    json 'map([.orientation, .x_density]) == [[8, 300], [1, 1]]'
    expect 0 octodct decode b.jpg -o usual.png
    expect 0 octodct decode b.jpg -o some.png --keep comment
    expect 0 octodct thumbnail b.jpg -o all.jpg --size 8 --keep all
    equal "$(grep -la hello usual.* some.png all.jpg)" $'some.png\nall.jpg'
    equal "$(grep -la eXIf ./*.png)" $'./some.png\n./usual.png' # Each states the orientation.
    grep -qa $'pHYs..\x2e\x23..\x2e\x23\x01' usual.png
}

# segment CODE: wraps standard input, which has under 254 bytes.
segment() {
    cat >body
    printf '%b' "\\xff\\x$1\\x00\\x$(printf %02x $(($(wc -c <body) + 2)))"
    cat body
}

test_decode_drops_the_location_and_serial_numbers() {
    {
        printf '\xff\xd8'
        # A model, a serial number, and a directory of GPS with the map's datum.
        printf '%b' 'Exif\0\0II*\0\x08\0\0\0\x03\0' '\x10\x01\x02\0\x04\0\0\0CAM\0' \
            '\x25\x88\x04\0\x01\0\0\0\x32\0\0\0' '\x2f\xc6\x02\0\x04\0\0\0NUM\0' '\0\0\0\0' \
            '\x01\0\x12\0\x02\0\x04\0\0\0GEO\0\0\0\0\0' | segment e1
        tail -c +3 a.jpg
    } >b.jpg
    local format
    for format in jpg png; do
        expect 0 octodct decode b.jpg -o usual.$format
        equal "$(grep -aoE 'CAM|NUM|GEO' usual.$format | xargs)" CAM
        expect 0 octodct decode b.jpg -o named.$format --keep exif,gps,serial
        equal "$(grep -aoE 'CAM|NUM|GEO' named.$format | xargs)" 'CAM NUM GEO'
    done
}

test_keep_none_turns_the_pixels_last() {
    local orientation
    for orientation in {1..8}; do
        make-jpeg 2 24x16 "$orientation" >b.jpg
        expect 0 octodct decode b.jpg -o none.png --keep none --mirror --route host
        expect 0 octodct decode b.jpg -o upright.png --keep comment --orient --mirror --route host
        cmp none.png upright.png
    done
    expect 0 octodct decode b.jpg -o none.png --keep none --crop 20x3+1+1 --json
    json '.[0] | .width == 3 and .height == 20'
    expect 0 octodct decode b.jpg -o none.jpg --keep none --crop 20x3+1+1
    expect 0 octodct encode none.png -o - && cmp stdout none.jpg
    expect 0 octodct decode b.jpg -o stored.pnm --keep none
    like_djpeg stored.pnm b.jpg
}

test_png_gets_extended_xmp_in_its_one_packet() {
    local rdf="r:RDF xmlns:r='http://www.w3.org/1999/02/22-rdf-syntax-ns#'" guid
    local more="<$rdf xmlns:b='b'><r:Description b:more='2'/></r:RDF>"
    guid=$(printf %032d 7)
    {
        printf '\xff\xd8'
        printf '%b' "http://ns.adobe.com/xap/1.0/\\0<$rdf xmlns:n='http://ns.adobe.com/xmp/note/'>" \
            "<r:Description n:HasExtendedXMP='$guid'/></r:RDF>" | segment e1
        printf '%b' 'http://ns.adobe.com/xmp/extension/\0' "$guid" \
            "\\0\\0\\0\\x$(printf %x ${#more})\\0\\0\\0\\0$more" | segment e1
        tail -c +3 a.jpg
    } >b.jpg
    expect 0 octodct decode b.jpg -o b.png --keep xmp
    grep -qaF " xmlns:b='b'><r:Description/><r:Description b:more='2'/></r:RDF>" b.png
}

run_tests
