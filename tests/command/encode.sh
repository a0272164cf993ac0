#!/usr/bin/env bash
# encode and decode --format jpeg, compared with cjpeg as whole files.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

test_the_options_are_those_of_cjpeg() {
    mkdir in
    djpeg a.jpg >in/color.ppm
    djpeg -grayscale a.jpg >in/gray.pgm
    expect 0 octodct decode a.jpg -o in/packed.png
    local pair ours theirs route
    for pair in : '--quality 7 --subsampling 444 --optimize:-quality 7 -sample 1x1 -optimize' \
        '--subsampling 411 --progressive --restart 2:-sample 4x1 -progressive -restart 2'; do
        read -ra ours <<<"${pair%:*}"
        read -ra theirs <<<"-baseline -quality 90 ${pair#*:}"
        for route in device host; do
            expect 0 octodct encode in -o out --route $route --json "${ours[@]}"
            json "length == 3 and all(.route == \"$route\" and .width == 67)"
            cjpeg "${theirs[@]}" in/gray.pgm | cmp - out/gray.jpg
            cjpeg "${theirs[@]}" in/color.ppm | cmp - out/color.jpg
            cmp out/color.jpg out/packed.jpg
        done
        expect 0 octodct decode a.jpg -o again.jpg --route device --json "${ours[@]}"
        json '.[0].route == "device"'
        cmp again.jpg out/color.jpg
    done
}

# same_as PNM: standard input encodes to what cjpeg makes of this text.
same_as() {
    expect 0 octodct encode - -o - --quality 100 --subsampling 444
    cjpeg -quality 100 -sample 1x1 <<<"$1" | cmp - stdout
}

test_every_kind_of_pnm() {
    local text
    for text in 'P2 3 1 1000 0 333 1000' $'P3\n# note\n1 2 15 1 2 3 13 14 15'; do
        same_as "$text" <<<"$text"
    done
    printf 'P5 2 1 65535 \x12\xff\xfe\x00' | same_as 'P2 2 1 65535 4863 65024'
    printf 'P5 2 1 255# note\n\x12\x34' | same_as 'P2 2 1 255 18 52'
    printf 'P4 3 2 \xa0\x40' | same_as 'P2 3 2 255 0 255 0 255 0 255'
    printf 'P1 3 2 101010' | same_as 'P2 3 2 255 0 255 0 255 0 255'
}

test_every_kind_of_png() {
    local laced
    for laced in 0 1; do
        printf '\x10\xb0' | make-png 2x2 2 3 $laced | same_as 'P3 2 2 1 1 0 0 0 1 0 0 0 1 1 1 1'
        printf '\x12\xff\xfe\x00' | make-png 1x2 16 0 $laced | same_as 'P2 1 2 65535 4863 65024'
        printf '\x00\x80\x20\xff' | make-png 1x2 8 4 $laced | same_as 'P2 1 2 255 127 32'
    done
    printf '\x80' | make-png 2x1 1 0 0 | same_as 'P2 2 1 1 1 0'
    printf '\x00\x64\xff\x33' | make-png 1x1 8 6 0 | same_as 'P3 1 1 255 204 224 255'
}

test_a_png_keeps_its_orientation_and_density() {
    local orientation
    for orientation in {1..8}; do
        # JFIF with 300 by 150 dots an inch, and a comment.
        { printf '\xff\xd8\xff\xfe\x00\x07hello' && make-jpeg 2 24x16 "$orientation" | tail -c +3; } |
            sed 's/\(JFIF\x00..\)\x00\x00\x01\x00\x01/\1\x01\x01\x2c\x00\x96/' >b.jpg
        expect 0 octodct decode b.jpg -o b.png --keep all
        expect 0 octodct encode b.png -o usual.jpg
        expect 0 octodct info usual.jpg --json
        json ".[0] | [.orientation, .x_density, .y_density, .width] == [$orientation, 300, 150, 24]"
        expect 0 octodct encode b.png -o none.jpg --keep none
        expect 0 octodct decode b.jpg -o - --format pnm --orient
        cjpeg -quality 90 stdout | cmp - none.jpg
    done
    expect 0 octodct encode b.png -o turned.jpg --orient
    expect 0 octodct encode b.png -o small.jpg --fit 12x12
    expect 0 octodct info turned.jpg small.jpg --json
    json 'map([.orientation, .x_density, .width]) == [[1, 150, 16], [8, 1, 12]]'
    expect 0 octodct encode b.png -o all.jpg --keep all
    equal "$(grep -la hello usual.jpg all.jpg)" all.jpg
}

test_the_steps_are_those_of_decode() {
    make-jpeg 2 61x43 6 >b.jpg
    expect 0 octodct decode b.jpg -o b.png
    expect 0 octodct decode b.jpg -o gray.png --color gray
    local line steps route
    for line in '--crop 30x20+7+9' '--resize 25x50 --filter lanczos' '--orient --fit 20x20 --mirror' \
        '--orient --crop 40x50+1+2 --resize 9x9 --bottom-up --pillow 12.1' '--mirror' \
        '--keep none --crop 30x20+7+9 --mirror'; do
        read -ra steps <<<"$line"
        expect 0 octodct decode b.jpg -o color.jpg --route host --keep density "${steps[@]}"
        expect 0 octodct decode b.jpg -o gray.jpg --route host --keep density --color gray "${steps[@]}"
        for route in device host; do
            expect 0 octodct encode b.png gray.png -o out --route $route --json --keep density "${steps[@]}"
            json "all(.route == \"$route\")"
            cmp out/b.jpg color.jpg
            cmp out/gray.jpg gray.jpg
        done
    done
    expect 1 octodct encode b.png -o c.jpg --crop 62x1+0+0
    says 'inside the 61x43 image'
    expect 1 octodct encode b.png -o c.jpg --scale 1/2
    says "unknown option '--scale'"
}

test_large_images_among_small_ones_come_out_in_order() {
    mkdir in
    local i
    djpeg -scale 1/8 a.jpg >small.ppm
    for i in {100..199}; do
        ln small.ppm "in/$i.ppm"
    done
    for i in 170 171 190; do
        { echo "P5 4200 4$i 255" && head -c $((4200 * 4$i)) /dev/zero; } >"in/$i.pgm"
        rm "in/$i.ppm"
    done
    expect 0 octodct encode in -o out --threads 2 --route host --json
    json 'length == 100 and ([.[70, 71, 72, 90].height] == [4170, 4171, 6, 4190])'
    cjpeg -quality 90 in/171.pgm | cmp - out/171.jpg
    cjpeg -quality 90 small.ppm | cmp - out/172.jpg
}

test_the_orientation_is_found_wherever_a_png_has_it() {
    expect 0 octodct decode a.jpg -o plain.png
    local text
    for text in 'eXIfII*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0' \
        'tEXtRaw profile type exif\0\nexif\n 28\n45786966000049492a0008000000\n0100120103000100000006000000\n' \
        "iTXtXML:com.adobe.xmp\\0\\0\\0\\0\\0<a xmlns:t='http://ns.adobe.com/tiff/1.0/' t:Orientation='6'/>"; do
        { head -c -12 plain.png && chunk "$text" && tail -c 12 plain.png; } >b.png
        expect 0 octodct encode b.png -o - && mv stdout b.jpg
        expect 0 octodct info b.jpg --json
        json '.[0].orientation == 6'
    done
}

test_bad_files_name_the_cause() {
    expect 0 octodct decode a.jpg -o good.png
    head -c 900 good.png >1.png
    djpeg a.jpg >whole && head -c 900 whole >2.ppm
    echo 'P2 1 1 9 10' >3.pgm
    echo 'P6 60000 60000 255 ' >4.ppm
    head -c 70000 /dev/zero | make-png 70000x1 8 0 0 >5.png
    expect 1 octodct encode . a.jpg -o out
    says '1.png: bad PNG file: it ends early'
    says '2.ppm: bad PNM file: it ends early'
    says '3.pgm: bad PNM file: a sample is above'
    says '4.ppm: bad PNM file: it ends early'
    says '5.png: 70000x1 is too large'
    says 'a.jpg: not a PNG or PNM file; to code a JPEG file anew, use transform or decode'
    holds out good.jpg
    expect 1 octodct encode good.png -o b.jpg --max-pixels 100
    says --max-pixels
    expect 1 octodct encode good.png -o b.png
    says 'the output is jpeg'
}

run_tests
