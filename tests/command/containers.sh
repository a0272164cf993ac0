#!/usr/bin/env bash
# Streams as containers hold them: frames in a row, separate tables, a stated colour space.
# shellcheck source=tests/command/common.sh
source "$(dirname "$0")/common.sh"

# More than the window in which frames are sought, with text between them.
test_frames() {
    local i
    make-jpeg 2 900x700 >b.jpg
    for ((i = 0; i < 8; i++)); do
        cat a.jpg b.jpg
        printf '\r\n--boundary\r\n'
        djpeg_samples a.jpg >>expected
        djpeg_samples b.jpg >>expected
    done >clip.mjpeg
    (($(wc -c <clip.mjpeg) > 1 << 20)) || fail "the stream is too short"
    expect 0 octodct info clip.mjpeg a.jpg --json
    json 'map(.more_images) == [15, 0]'
    expect 0 octodct decode clip.mjpeg --frames -o out --format pnm --route device --json
    json 'length == 16 and all(.route == "device")'
    like_djpeg out/clip.mjpeg/000014.pnm a.jpg
    like_djpeg out/clip.mjpeg/000015.pnm b.jpg
    octodct decode - --frames -o - --format raw < <(cat clip.mjpeg) | cmp - expected

    expect 1 octodct decode clip.mjpeg --frames -o one.png
    says 'need a folder'
    expect 1 octodct check expected missing --frames --json
    json 'map(.message) == ["it holds no JPEG image", "cannot read: No such file or directory"]'
    expect 1 octodct check - --frames --max-file-size 1M </dev/zero
    head -c -100 clip.mjpeg >cut.mjpeg
    expect 2 octodct check cut.mjpeg --frames --json
    json 'map(select(.status != "ok").file) == ["cut.mjpeg/000015.jpg"]'
}

test_a_frame_that_is_cut_in_its_header_is_an_error() {
    head -c 158 a.jpg >header
    { cat a.jpg header a.jpg && printf '\r\n--boundary\r\n' && cat header; } >clip.mjpeg
    expect 1 octodct check clip.mjpeg --frames --json
    json 'map(.status) == ["ok", "error", "ok", "error"]'
}

# cjpeg writes SOI and JFIF in 20 bytes, and then two quantisers of 69 each.
test_tables() {
    djpeg a.jpg | cjpeg >whole.jpg
    { head -c 158 whole.jpg && printf '\xFF\xD9'; } >tables
    { printf '\xFF\xD8' && tail -c +159 whole.jpg; } >tile.jpg
    expect 1 octodct info tile.jpg
    says 'Quantization table 0x00 was not defined'
    expect 0 octodct info tile.jpg --tables tables --colorspace rgb --plan --json
    json '.[0].colorspace == "rgb"'
    expect 0 octodct decode tile.jpg --tables tables -o tile.pnm --route device
    like_djpeg tile.pnm whole.jpg
    expect 1 octodct decode tile.jpg --tables tables --colorspace gray -o tile.pnm
    says 'the stated colour space is grey'
    expect 1 octodct decode tile.jpg --tables missing -o tile.pnm
    says '--tables missing: cannot read'
}

test_video_and_early_stop() {
    expect 0 octodct decode a.jpg --color nv12 -o a.raw --json
    json '.[0].planes == [{width: 67, height: 45}, {width: 68, height: 23}]'
    octodct decode a.jpg --color ycbcr-subsampled --scale 1/2 -o planes.raw
    octodct decode a.jpg --color i420 --scale 1/2 -o - --format raw | cmp - planes.raw
    expect 0 octodct verify a.jpg --color abgr --bottom-up

    head -c -40 a.jpg >cut.jpg
    expect 2 octodct decode cut.jpg --crop 20x8+3+1 -o checked.raw
    expect 0 octodct decode cut.jpg --crop 20x8+3+1 -o early.raw --stop-early
    cmp checked.raw early.raw
    expect 1 octodct decode a.jpg -o a.raw --stop-early
    says '--stop-early needs --crop'
}

run_tests
