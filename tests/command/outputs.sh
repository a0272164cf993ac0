#!/usr/bin/env bash
# What a run may replace, what it keeps, and the record of its outputs.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"
source "$(dirname "$0")/libarchive.sh"

# Makes the folder p with a photo, and with another of the same name in p/best.
make_photos() {
    mkdir -p p/best
    cp a.jpg p
    make-jpeg 2 20x20 | tee original >p/best/a.jpg
}

# skips COUNT ARGUMENT...: octodct succeeds, and skips this many inputs.
skips() {
    expect 0 octodct "${@:2}" --json
    json "map(select(.message | startswith(\"skipped\"))) | length == $1"
}

test_originals_in_an_input_folder_stay() {
    make_photos
    cp a.jpg p/b.jpg
    expect 1 octodct thumbnail p -o p/best --size 8
    says 'p/a.jpg: the output p/best/a.jpg exists'
    says --overwrite
    holds p/best a.jpg b.jpg
    expect 1 octodct thumbnail p -o p/best --size 8 --update
    skips 2 thumbnail p -o p/best --size 8 --skip-existing
    cmp p/best/a.jpg original
    expect 0 octodct thumbnail p -o p/best --size 8 --overwrite
    expect 0 octodct thumbnail p -o p/best --size 9
    expect 0 octodct thumbnail a.jpg -o small.jpg --size 9
    cmp p/best/a.jpg small.jpg
}

test_originals_stay_however_they_are_reached() {
    make_photos
    ln -s p/best shortcut
    mkdir links
    ln -s ../p/a.jpg links
    local words arguments
    for words in 'p/a.jpg -o p/best' '--files-from - -o p/best' 'p -o shortcut' 'links -o p/best' \
        "$PWD/p -o links/../p/best/" 'a.jpg -o p/best'; do
        read -ra arguments <<<"$words"
        expect 1 octodct thumbnail "${arguments[@]}" --size 8 <<<p
        says 'is not known to be from octodct'
    done
    # The folder p now holds only a link to the originals.
    mv p/best elsewhere
    ln -s ../elsewhere p/best
    expect 1 octodct thumbnail p -o p/best --size 8
    expect 1 octodct thumbnail p -o elsewhere --size 8
    cmp elsewhere/a.jpg original

    mkdir p/unmounted
    ln -s /missing/a.jpg p/unmounted
    expect 1 octodct thumbnail p/a.jpg -o p/unmounted --size 8
    [[ -L p/unmounted/a.jpg ]]
}

test_an_output_folder_above_the_input() {
    mkdir -p top/in/in
    expect 0 octodct decode a.jpg -o top/in/in/a.png
    cp a.jpg top/in
    expect 1 octodct encode top/in -o top
    cmp top/in/a.jpg a.jpg
}

test_encode_keeps_a_photo_beside_its_input() {
    mkdir b
    cp a.jpg b
    expect 0 octodct decode b -o b
    expect 1 octodct encode b -o b
    expect 1 octodct encode b/a.png -o b
    cmp b/a.jpg a.jpg
    expect 0 octodct decode b -o b --scale 1/2
}

test_swapped_folders_lose_no_original() {
    mkdir photos
    cp a.jpg photos
    expect 0 octodct thumbnail photos -o small --size 8
    expect 1 octodct thumbnail small -o photos --size 8
    says 'the output photos/a.jpg exists'
    cmp photos/a.jpg a.jpg
}

test_a_file_that_is_named_is_replaced() {
    make_photos
    expect 0 octodct thumbnail p -o out --size 8
    expect 0 octodct thumbnail p/a.jpg -o p/named.jpg --size 9
    expect 0 octodct thumbnail p/a.jpg -o p/named.jpg --size 8
    cmp out/a.jpg p/named.jpg
    [[ ! -e p/.octodct-record ]]
}

test_an_edited_output_is_an_original() {
    make_photos
    expect 0 octodct thumbnail p -o p/small --size 8
    mv p moved
    cp -a moved p
    expect 0 octodct thumbnail moved -o moved/small --size 9
    expect 0 octodct thumbnail p -o p/small --size 9
    # An edit that keeps the size.
    printf X | dd of=p/small/a.jpg bs=1 seek=7 conv=notrunc status=none
    cp p/small/a.jpg edited
    expect 1 octodct thumbnail p -o p/small --size 9
    says 'has been changed since octodct wrote it'
    cmp p/small/a.jpg edited
}

test_outputs_beside_their_inputs_can_be_made_again() {
    mkdir p
    cp a.jpg p/a.JPG
    expect 0 octodct thumbnail p -o p --size 8
    expect 0 octodct thumbnail p -o p --size 9
    skips 1 thumbnail p -o p --size 9 --update
    holds p a.JPG a.jpg
    rm p/a.JPG
    expect 1 octodct thumbnail p -o p --size 4 --overwrite
    says 'would overwrite the input'
}

test_update_follows_the_options() {
    local run=(decode a.jpg -o out/ --format jpeg) options words
    skips 0 "${run[@]}"
    skips 1 "${run[@]}" --update --threads 1 --route host
    for options in '--quality 50' '--quality 51' --mirror '--keep none' '--fit 9x9' ''; do
        read -ra words <<<"$options"
        skips 0 "${run[@]}" --update "${words[@]}"
        skips 1 "${run[@]}" --update "${words[@]}"
    done
    skips 0 thumbnail a.jpg -o out --size 8 --update
    skips 0 thumbnail a.jpg -o out --size 9 --update
    skips 0 thumbnail a.jpg -o out --size 9 --update --cover
    skips 0 thumbnail a.jpg -o out --size 8,9,10
    skips 1 thumbnail a.jpg -o out --size 10,8 --update
}

test_update_follows_the_input() {
    local target
    for target in out/ a.pnm; do
        djpeg a.jpg | cjpeg -quality 50 >b.jpg
        make-jpeg 2 67x45 | djpeg | cjpeg -quality 50 >older.jpg
        truncate -s 9000 b.jpg older.jpg
        touch -d 2001-01-01 b.jpg older.jpg
        skips 0 decode b.jpg -o $target --format pnm --update
        skips 1 decode b.jpg -o $target --format pnm --update
        cp -p older.jpg b.jpg
        skips 0 decode b.jpg -o $target --format pnm --update
    done
    like_djpeg out/b.pnm older.jpg
    like_djpeg a.pnm older.jpg
    # Nothing says how an output without a record was made.
    rm .octodct-record
    skips 0 decode b.jpg -o a.pnm --update
}

test_a_damaged_input_warns_every_time() {
    head -c -200 a.jpg >short.jpg
    expect 2 octodct decode short.jpg -o out/
    local before option
    before=$(stat -c '%i %y' out/short.png)
    for option in --update --skip-existing; do
        expect 2 octodct decode short.jpg -o out/ $option --json
        json '.[0] | .status == "warning" and .output == "out/short.png"'
    done
    equal "$(stat -c '%i %y' out/short.png)" "$before"
}

test_an_empty_or_cut_output_is_made_again() {
    mkdir in
    cp a.jpg in
    local option format size
    for format in png jpg; do
        expect 0 octodct decode in -o out --format $format
        cp out/a.$format whole
        for option in --skip-existing --update; do
            for size in 0 100; do
                truncate -s $size out/a.$format
                skips 0 decode in -o out --format $format $option
                cmp out/a.$format whole
            done
        done
    done
}

test_a_killed_run_has_recorded_its_outputs() {
    mkdir p
    cp a.jpg p/1.jpg
    cp a.jpg p/2.jpg
    mkfifo never
    octodct decode p never -o p/out --threads 1 --route host &
    until [[ -e p/out/2.png ]]; do
        kill -0 $!
        sleep 0.02
    done
    kill -KILL $!
    wait $! || true
    skips 2 decode p -o p/out --update
    expect 0 octodct decode p -o p/out --mirror
}

test_runs_at_the_same_time_share_the_record() {
    mkdir p
    local i pids=()
    for i in {1..60}; do
        cp a.jpg "p/$i.jpg"
    done
    for i in 1 2 3; do
        octodct thumbnail p -o p/small --size 8 --route host --quiet &
        pids+=($!)
    done
    for i in "${pids[@]}"; do
        wait "$i"
    done
    skips 60 thumbnail p -o p/small --size 8 --update
}

# A record as version 1 stores it, with an entry that a crash has cut short.
test_a_record_of_version_1_is_read() {
    make_photos
    touch -d @1000000000.25 p/best/a.jpg
    {
        printf 'octodct record 1 0000000000000000\0'
        printf '0123456789abcdef 0 %d 1000000000.250000000 a.jpg\0' "$(wc -c <original)"
        printf '0123456789abcdef 0 12'
    } >p/best/.octodct-record
    expect 0 octodct thumbnail p -o p/best --size 8
    skips 1 thumbnail p -o p/best --size 8 --update
}

test_the_record_drops_what_is_outdated() {
    make_photos
    local run=(thumbnail p -o p/small --size 8)
    expect 0 octodct "${run[@]}"
    seq -f '0123456789abcdef 0 5 1.000000000 gone-%g.jpg' 2000 | tr '\n' '\0' >>p/small/.octodct-record
    cp a.jpg p/b.jpg
    echo edited >p/small/a.jpg
    skips 2 "${run[@]}" --update
    equal "$(tr '\0' '\n' <p/small/.octodct-record | sed 1d | cut -d' ' -f5 | sort | xargs)" \
        'a.jpg b.jpg best/a.jpg'
    skips 3 "${run[@]}" --update
    holds p/small a.jpg b.jpg best/a.jpg
}

test_a_record_that_cannot_be_used_is_left_alone() {
    mkdir later linked
    printf 'octodct record 2 0000000000000000\0' | tee wanted >later/.octodct-record
    ln -s ../later/.octodct-record linked
    local folder
    for folder in later linked; do
        expect 0 octodct decode a.jpg -o $folder
        says "cannot add to $folder/.octodct-record"
        holds $folder a.png
    done
    cmp later/.octodct-record wanted
}

test_a_format_that_is_not_written_is_refused() {
    expect 0 octodct decode a.jpg -o a.png
    local words arguments
    for words in 'encode a.png -o a.webp' 'encode a.png -o a.TIF' 'decode . -o x.tar.gz' \
        'decode a.jpg -o x.tgz --format png' 'encode . -o x.zip' 'decode . -o x.avif' \
        'decode a.jpg -o a.webp' 'decode a.jpg -o a.webp --format png' \
        'thumbnail a.jpg -o b.webp --size 8' 'thumbnail a.jpg -o b.heic --size 8 --format png'; do
        read -ra arguments <<<"$words"
        expect 1 octodct "${arguments[@]}"
        says "${arguments[3]}: "
        [[ ! -e ${arguments[3]} ]]
    done
    expect 0 octodct thumbnail a.jpg -o b.webp/ --size 8
    expect 0 octodct thumbnail a.jpg -o thumbs.v2 --size 8
    [[ -f b.webp/a.jpg && -f thumbs.v2/a.jpg ]]
}

test_a_failed_run_leaves_an_archive_whole() {
    has_libarchive || return 0
    mkdir in
    cp a.jpg in
    expect 0 octodct thumbnail in -o keep.tar --size 8
    cp keep.tar before
    expect 1 octodct thumbnail typo -o keep.tar --size 9 --overwrite
    expect 1 octodct thumbnail --files-from /dev/null -o keep.tar --size 9
    expect 1 octodct thumbnail in typo -o keep.tar --size 9
    says 'keep.tar is left as it was'
    cmp keep.tar before
    expect 1 octodct thumbnail typo -o none.tar --size 9
    expect 1 octodct thumbnail in typo -o some.tar --size 9
    equal "$(tar -tf some.tar)" a.jpg
    holds . a.jpg before in/a.jpg keep.tar some.tar stderr stdout
}

test_an_archive_in_an_input_folder_is_an_original() {
    has_libarchive || return 0
    make_photos
    tar -cf p/backup.tar original
    expect 1 octodct thumbnail p -o p/backup.tar --size 8
    equal "$(tar -tf p/backup.tar)" original
    expect 0 octodct thumbnail p -o p/backup.tar --size 8 --overwrite
    expect 0 octodct thumbnail p -o p/backup.tar --size 9
}

# Makes in.tar, with two samples and a member that belongs to neither.
make_shard() {
    cp a.jpg b.v2.jpg
    echo 3 >a.cls
    echo '{}' >a.json
    echo 7 >b.v2.cls
    echo notes >README
    tar -cf in.tar README a.cls a.jpg a.json b.v2.jpg b.v2.cls
}

test_a_sample_travels_whole() {
    has_libarchive || return 0
    make_shard
    expect 0 octodct thumbnail in.tar -o out.tar --size 8
    equal "$(tar -tf out.tar | xargs)" 'a.jpg a.cls a.json b.v2.jpg b.v2.cls README'
    equal "$(tar -xOf out.tar a.cls a.json b.v2.cls README | xargs)" '3 {} 7 notes'
    expect 0 octodct thumbnail in.tar -o sizes.tar --size 8,9
    equal "$(tar -tf sizes.tar | head -n 6 | xargs)" "$(echo {8,9}/a.{jpg,cls,json})"
    expect 0 octodct decode in.tar -o frames.tar --frames
    equal "$(tar -xOf frames.tar a.cls a.json b.v2.cls README | xargs)" 'notes 3 {} 7' # In the order of the input.
}

test_two_members_never_share_a_name() {
    has_libarchive || return 0
    make_shard
    echo mask >a.png
    tar -rf in.tar a.png
    expect 1 octodct decode in.tar -o out.tar
    says 'out.tar/a.png would be the output of both in.tar/a.jpg and in.tar/a.png'
    equal "$(tar -tf out.tar | xargs)" 'b.v2.png b.v2.cls README'
    cp a.jpg c.jpg
    tar -cf more.tar c.jpg README
    expect 1 octodct decode in.tar more.tar -o both.tar --format jpeg --json
    json 'map(select(.status == "error") | .file) == ["more.tar/README"]'
}

test_the_closing_line_counts_what_was_passed_over() {
    mkdir in
    cp a.jpg in/a.jpg
    touch in/{b.png,c.PNG,d.heic,.DS_Store}
    expect 0 octodct decode in -o out
    says '; passed over 2 PNG files and 1 HEIC file'
    cp a.jpg in/upload
    touch in/film.mov
    ln -s film.mov in/link.mov
    expect 0 octodct transform in -o smaller --optimize
    says '; passed over 2 PNG files, 1 HEIC file and 3 files with no image extension'
}

run_tests
