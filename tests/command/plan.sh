#!/usr/bin/env bash
# info --plan.
# shellcheck source=tests/command/common.sh
source "$(dirname "$0")/common.sh"

test_a_step_a_line() {
    make-jpeg 1 640x480 6 >b.jpg
    expect 0 octodct info --plan b.jpg --orient --crop 200x100+16+32 --resize 50x20 --color bgr
    equal "$(tail -n +2 stdout)" "\
  idct       component 0, blocks 13x25+4+33, to 8x8 samples each
  idct       component 1, blocks 8x14+1+16, to 8x8 samples each, to be smoothly upsampled 2x2
  idct       component 2, blocks 8x14+1+16, to 8x8 samples each, to be smoothly upsampled 2x2
  color      100x200+32+264 of 640x480, ycbcr to rgb, swap red and blue
  resample   height 200 to 50, bicubic
  resample   width 100 to 20, bicubic
  turn       to 50x20, transposed, left to right
  output     50x20 bgr, 3000 bytes"
}

test_json() {
    expect 0 octodct info --plan --json a.jpg --color gray --scale 1/2 --mirror
    json '.[0].plan | map(.step) == ["idct", "color", "turn", "output"]'
    json '.[0] | .width == 67 and .plan[-1].detail == "34x23 gray, 782 bytes"'
    expect 0 octodct info --plan --json a.jpg --color ycbcr-planes
    json '.[0].plan | map(.step) == ["idct", "idct", "idct", "planes", "output"]'
    expect 0 octodct info --json a.jpg
    json '.[0] | has("plan") | not'
}

test_a_file_ends_the_plan() {
    make-jpeg 1 640x480 >b.jpg
    expect 0 octodct info --plan b.jpg --format png
    equal "$(tail -n 4 stdout)" "\
  filter     Paeth, 480 rows of 1920 bytes
  deflate    runs and Huffman tables, in 15 blocks
  checksums  Adler-32, and a CRC-32 for each block
  output     640x480 rgb, a PNG file of 8 bits"
    expect 0 octodct info --plan --json b.jpg --format jpeg
    json '.[0].plan[-2:] | map(.detail) == ["40x30 MCUs of 6 blocks", "640x480 rgb, a JPEG file"]'
    expect 1 octodct info --plan b.jpg --format png --color ycbcr-planes
    says 'b.jpg: a PNG file is made of'
}

test_options_that_do_not_fit_fail_only_that_file() {
    make-jpeg 1 200x100 >b.jpg
    expect 1 octodct info --plan --json a.jpg b.jpg --crop 100x10+0+0
    json 'map(.status) == ["error", "ok"] and map(has("plan")) == [false, true]'
    json '.[0].message | contains("inside the 67x45 image")'
}

test_image_options_need_it() {
    expect 1 octodct info a.jpg --fit 10x10
    says 'only with --plan'
}

run_tests
