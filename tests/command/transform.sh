#!/usr/bin/env bash
# The options of `transform`, and what it does to the files that it replaces. like_jpegtran.py
# compares the images, and preserved.py the metadata.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"
bad_disk=$PWD/tests/command/bad-disk.so

transform() {
    octodct transform --route host "$@"
}

# on_bad_disk PLAN ARGUMENT...
on_bad_disk() {
    BAD_DISK=$1 LD_PRELOAD=$bad_disk ASAN_OPTIONS=verify_asan_link_order=0 transform "${@:2}"
}

# like_jpegtran FILE JPEGTRAN_ARGUMENT...
like_jpegtran() {
    jpegtran "${@:2}" | cmp - "$1"
}

make_photos() {
    mkdir p
    local i
    for ((i = 10; i < 10 + $1; i++)); do
        make-jpeg "$i" 64x48 >"p/$i.jpg"
    done
    cp -a p old
}

test_bad_usage() {
    local pair
    for pair in 'give -o PATH, or --in-place|' 'either -o or --in-place|-o b.jpg --in-place' \
        'expected 90, 180 or 270|--in-place --rotate 45' \
        'only one of|--in-place --rotate 90 --transpose' \
        'unknown option|--in-place --quality 80' \
        'cannot go with --in-place|--in-place --update' \
        'needs xmp|--in-place --keep icc,trailer'; do
        # shellcheck disable=SC2086
        expect 1 transform a.jpg ${pair#*|}
        says "${pair%|*}"
    done
    expect 1 transform a.jpg -o b.png
    holds . a.jpg stdout stderr
}

test_a_partial_mcu_is_refused() {
    expect 1 transform a.jpg -o b.jpg --rotate 90
    says --trim
    holds . a.jpg stdout stderr
    expect 0 transform a.jpg -o b.jpg --rotate 90 --trim --json
    json '.[0] | .width == 32 and .height == 67'
    like_jpegtran b.jpg -rotate 90 -trim a.jpg
}

test_orient_comes_before_a_turn_and_a_crop() {
    local turns=('' '' '-flip horizontal' '-rotate 180' '-flip vertical' -transpose '-rotate 90'
        -transverse '-rotate 270') i
    for i in {1..8}; do
        make-jpeg 1 64x48 "$i" >"$i.jpg"
        expect 0 transform "$i.jpg" -o b.jpg --orient --keep none
        # shellcheck disable=SC2086
        like_jpegtran b.jpg ${turns[i]} "$i.jpg"
    done
    expect 0 transform 6.jpg -o b.jpg --orient --flip horizontal --crop 20x20+16+16 --keep none
    like_jpegtran b.jpg -transpose -crop 20x20+16+16 6.jpg
    expect 0 transform 6.jpg -o b.jpg --keep none
    expect 0 octodct info b.jpg --json
    json '.[0] | .orientation == 6 and .width == 64'
}

test_the_closing_line_and_json_give_the_sizes() {
    local old new
    old=$(wc -c <a.jpg)
    new=$(jpegtran -optimize a.jpg | wc -c)
    expect 0 transform a.jpg -o b.jpg --optimize
    says "; saved $((old - new)) of $old bytes"
    expect 0 transform b.jpg -o c.jpg
    says "; added $((old - new)) to $new bytes"
    expect 0 transform a.jpg -o b.jpg --optimize --json
    json ".[0] | .input_size == $old and .output_size == $new"
}

test_a_dry_run_changes_nothing() {
    make_photos 2
    local output
    for output in '' --in-place '-o new/' '-o new.tar'; do
        # shellcheck disable=SC2086
        expect 0 transform p --optimize --dry-run $output
        says '; would save '
        equal "$(ls -A)" "$(printf '%s\n' a.jpg old p stderr stdout)"
        command diff -r p old
    done
    expect 1 transform p -o p --optimize --dry-run
    says 'would overwrite the input'
}

test_outputs_are_those_of_the_other_commands() {
    make_photos 2
    mv p/11.jpg p/11.JPEG
    expect 0 transform p -o out --progressive --update
    holds out 10.jpg 11.JPEG
    expect 0 transform p -o out --progressive --update
    says '2 skipped'
    expect 0 transform p -o out --transpose --update
    like_jpegtran out/10.jpg -transpose p/10.jpg
    expect 0 transform p -o out.tar --gray
    tar xOf out.tar 10.jpg | cmp - <(jpegtran -grayscale p/10.jpg)
    transform - -o - --restart 1 <a.jpg >b.jpg
    like_jpegtran b.jpg -restart 1 a.jpg
}

test_in_place_keeps_the_status() {
    cp a.jpg old.jpg
    chmod 440 a.jpg
    ((EUID)) || chown 12:34 a.jpg
    local attribute=(python3 -c 'import os; print(os.getxattr("a.jpg", "user.rating").decode())')
    python3 -c 'import os; os.setxattr("a.jpg", "user.rating", b"five")' || attribute=(echo five)
    touch -d '2001-02-03 04:05:06.789' a.jpg
    local before
    before=$(stat -c '%a %u %g %x %y' a.jpg)
    expect 0 on_bad_disk none a.jpg --in-place --optimize
    equal "$(stat -c '%a %u %g %x %y' a.jpg)" "$before"
    equal "$("${attribute[@]}")" five
    like_jpegtran a.jpg -optimize old.jpg
    holds . a.jpg old.jpg stdout stderr
}

test_in_place_turns_a_file_once_whatever_its_names() {
    make_photos 2
    mkdir elsewhere
    mv p/11.jpg elsewhere
    ln -s ../elsewhere/11.jpg p/11.jpg
    ln -s 10.jpg p/soft.jpg
    ln p/10.jpg p/hard.jpg
    ln p/10.jpg p/hard2.jpg
    expect 0 transform p p/10.jpg --in-place --rotate 90
    [[ -L p/11.jpg && -L p/soft.jpg && p/hard.jpg -ef p/10.jpg && p/hard2.jpg -ef p/10.jpg ]]
    like_jpegtran p/10.jpg -rotate 90 old/10.jpg
    like_jpegtran elsewhere/11.jpg -rotate 90 old/11.jpg

    expect 0 transform p/10.jpg p/hard.jpg --in-place --rotate 270
    says '1 hard link that is not among the inputs still leads to an old file'
    like_jpegtran p/hard2.jpg -rotate 90 old/10.jpg
    [[ p/hard.jpg -ef p/10.jpg ]]
}

test_in_place_leaves_what_it_cannot_improve() {
    make_photos 3
    jpegtran -progressive a.jpg | jpegtran -optimize >p/10.jpg
    truncate -s -100 p/11.jpg
    cp -a p/10.jpg p/11.jpg old
    local inode
    inode=$(stat -c %i p/10.jpg)
    expect 1 transform p --in-place --optimize --orient --json
    json 'map(.status) == ["ok", "error", "ok"] and (.[0].message | test("would not shrink"))'
    equal "$(stat -c %i p/10.jpg)" "$inode"
    cmp p/11.jpg old/11.jpg
    like_jpegtran p/12.jpg -optimize old/12.jpg
    expect 0 transform p/10.jpg --in-place --optimize --restart 1
    like_jpegtran p/10.jpg -optimize -restart 1 old/10.jpg

    tar cf p.tar p/12.jpg
    expect 1 transform p.tar - --in-place --optimize --json <a.jpg
    json 'length == 2 and all(.message | test("cannot be replaced"))'
}

# Each file is the old one or the whole new one, and this many are new.
replaced() {
    local file count=0
    for file in old/*; do
        cmp -s "$file" "p/${file#old/}" && continue
        like_jpegtran "p/${file#old/}" -rotate 180 "$file"
        count=$((count + 1))
    done
    equal "$count" "$1"
}

test_a_killed_run_loses_no_original() {
    make_photos 24
    local call
    for call in fsync rename; do
        expect 137 on_bad_disk "$call kill 21" p --in-place --rotate 180 --threads 1
        replaced 20
        cp old/* p
    done
}

test_a_full_disk_loses_no_original() {
    make_photos 4
    local call
    for call in fsync rename; do
        expect 1 on_bad_disk "$call full 3" p --in-place --rotate 180 --threads 1
        says 'No space left on device'
        replaced 2
        holds p {10..13}.jpg
        cp old/* p
    done
    expect 1 bash -c 'ulimit -f 1 && octodct transform p --in-place --rotate 180 --route host'
    says 'File too large'
    command diff -r p old
}

test_an_edit_during_the_run_is_not_lost() {
    cp a.jpg edited.jpg
    expect 1 on_bad_disk 'fsync edit 1' edited.jpg --in-place --optimize
    says 'another program has changed it'
    cmp edited.jpg <(cat a.jpg && printf '\0')
}

run_tests
