#!/usr/bin/env bash
# thumbnail on a folder of mixed files.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"
source "$(dirname "$0")/libarchive.sh"

test_png_and_pnm_are_taken_whatever_their_names() {
    mkdir in
    cp a.jpg in/a.jpg
    cp a.jpg in/jpeg.png
    expect 0 octodct decode a.jpg -o in/b.png
    cp in/b.png in/png.jpg
    djpeg a.jpg >in/c.ppm
    touch in/d.heic in/e.webp in/notes.txt
    local route name
    for route in host device; do
        expect 0 octodct thumbnail in -o $route --size 20,30 --route $route
        says '5 images'
        says 'passed over 1 WebP file, 1 HEIC file and 1 file with no image extension'
        holds $route {20,30}/{a,b,c,jpeg,png}.jpg
        for name in b c jpeg png; do
            cmp "$route/20/$name.jpg" host/20/a.jpg
            cmp "$route/30/$name.jpg" host/30/a.jpg
        done
    done
    for name in a.jpg b.png; do
        expect 0 octodct thumbnail - -o - --size 20 < <(cat "in/$name")
        cmp stdout host/20/a.jpg
    done
    for name in first second; do
        expect 0 octodct thumbnail in -o again --size 20 --update
    done
    says '5 skipped'
    echo text >in/text.jpg
    echo text >in/words.png
    expect 1 octodct thumbnail in -o out --size 20 --json
    json 'map(select(.status == "error") | .message[:10]) == ["not a JPEG", "not a PNG "]'
}

test_a_png_is_turned_upright() {
    make-jpeg 2 61x43 6 >b.jpg
    expect 0 octodct decode b.jpg -o c.png
    expect 0 octodct thumbnail b.jpg c.png -o out --size 30x40
    cmp out/b.jpg out/c.jpg
}

test_a_mask_stays_with_its_image() {
    has_libarchive || return 0
    expect 0 octodct decode a.jpg -o a.png
    cp a.png b.png
    echo 3 >b.cls
    tar -cf in.tar b.cls a.png a.jpg b.png
    expect 0 octodct thumbnail in.tar -o out.tar --size 9
    equal "$(tar -tf out.tar | xargs)" 'a.jpg a.png b.jpg b.cls'
    tar -xOf out.tar a.png | cmp - a.png
}

# lays PNG BACKGROUND SAMPLES
lays() {
    expect 0 octodct thumbnail "$1" -o - --format raw --size 9 --background "$2"
    equal "$(od -An -tu1 stdout | xargs)" "$3"
}

test_the_background() {
    printf '\x00\x64\xff\x33' | make-png 1x1 8 6 0 >color.png
    printf '\x64\x00\x64\xff' | make-png 2x1 8 4 0 >gray.png
    lays color.png white '204 224 255'
    lays color.png black '0 20 51'
    lays color.png '#ff0a00' '204 28 51'
    lays gray.png 333 '51 100'
    lays gray.png F80 '255 136 0 100 100 100'
    expect 0 octodct encode color.png -o - --background black
    cjpeg -quality 90 <<<'P3 1 1 255 0 20 51' | cmp - stdout
    expect 1 octodct encode color.png -o - --background 12345
    says "--background '12345': expected"
}

test_one_side_alone() {
    make-jpeg 2 801x403 >wide.jpg
    make-jpeg 2 801x403 6 >tall.jpg
    expect 0 octodct thumbnail wide.jpg tall.jpg a.jpg -o out --size 80x,x60 --json
    json 'map([.outputs[] | [.width, .height]]) ==
        [[[80, 40], [119, 60]], [[80, 159], [30, 60]], [[67, 45], [67, 45]]]'
    expect 0 octodct thumbnail wide.jpg -o box.jpg --size 80x41
    cmp box.jpg out/80x/wide.jpg
    expect 1 octodct thumbnail a.jpg -o out --size 80x --cover
    says 'needs both sides'
}

test_max_bytes_picks_the_highest_quality_that_fits() {
    expect 0 octodct decode a.jpg -o b.png
    local route quality
    for route in host device; do
        expect 0 octodct thumbnail a.jpg b.png -o out --size 99 --max-bytes 1500 --route $route --json
        json "all(.route == \"$route\")"
        quality=$(jq -s '.[0].quality' stdout)
        djpeg a.jpg | cjpeg -baseline -quality "$quality" | cmp - out/a.jpg
        cmp out/a.jpg out/b.jpg
        (($(wc -c <out/a.jpg) <= 1500))
        (($(djpeg a.jpg | cjpeg -baseline -quality $((quality + 1)) | wc -c) > 1500))
    done
    expect 0 octodct encode b.png -o c.jpg --max-bytes 1M --quality 70 --json
    json '.[0].quality == 70'
    expect 1 octodct decode a.jpg -o small.jpg --max-bytes 100
    says 100
    [[ ! -e small.jpg ]]
    expect 1 octodct decode a.jpg -o c.png --max-bytes 1K
    says 'is for --format jpeg'
}

test_copyright_keeps_the_creator_and_the_rights() {
    expect 0 octodct decode a.jpg -o plain.png
    with_chunks plain.png 'tEXtAuthor\0Ann' 'tEXtCopyright\0Some rights' 'tEXtComment\0Note' >b.png
    expect 0 octodct encode b.png -o all.jpg --keep all
    equal "$(grep -aoE 'Ann|Some rights|Note' all.jpg | xargs)" 'Ann Some rights Note'
    local input
    for input in b.png all.jpg; do
        expect 0 octodct thumbnail $input -o kept.jpg --size 9 --keep copyright
        expect 0 octodct thumbnail $input -o usual.jpg --size 9
        equal "$(grep -aoE 'Ann|Some rights|Note' kept.jpg usual.jpg | xargs)" \
            'kept.jpg:Ann kept.jpg:Some rights'
    done
}

run_tests
