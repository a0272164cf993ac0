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
    json 'map([.colorspace, .exif_size]) == [["cmyk", 0], ["ycbcr", 0]]'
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
    for size in 0 '8,' 8x 8x0 70000 ../8 00000000000000000000000000000008; do
        expect 1 octodct thumbnail a.jpg -o out --size "$size"
        says 'expected N or WxH'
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
    equal "$(grep -la eXIf ./*.png)" ./usual.png
    grep -qa $'pHYs..\x2e\x23..\x2e\x23\x01' usual.png
}

run_tests
