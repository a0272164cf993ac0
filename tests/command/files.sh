#!/usr/bin/env bash
# How decode finds its inputs and names its outputs, and that it loses nothing.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"
bad_disk=$PWD/tests/command/bad-disk.so

test_a_tree_is_mirrored() {
    mkdir -p in/sub/deep in/empty
    local name
    for name in b.JPG c.jpeg sub/d.Jpe sub/deep/e.f.jfif notes.txt; do
        cp a.jpg in/$name
    done
    expect 0 octodct decode in/ a.jpg - -o new/out --json < <(cat a.jpg)
    holds new/out b.png c.png sub/d.png sub/deep/e.f.png a.png stdin.png
    json 'map(.file) == ["in/b.JPG", "in/c.jpeg", "in/sub/d.Jpe", "in/sub/deep/e.f.jfif", "a.jpg", "-"]'
    json '.[0] | del(.route, .reason) == {file: "in/b.JPG", status: "ok", message: "",
                                          width: 67, height: 45, output: "new/out/b.png"}'
    expect 0 octodct decode a.jpg -o single/
    holds single a.png
    expect 1 octodct decode in/empty -o out
    says 'in/empty: no .jpg'
}

test_a_bad_file_never_stops_the_others() {
    mkdir in
    : >in/1.jpg
    echo '<!DOCTYPE html><html></html>' >in/2.jpg
    head -c -200 a.jpg >in/3.jpg
    ln -s nowhere in/4.jpg
    ln -s 5.jpg in/5.jpg
    mkfifo in/6.jpg
    cp a.jpg in/7.jpg
    ln -s . in/loop
    expect 1 octodct decode in missing.jpg -o out --json
    json 'map(.status[0:1]) | add == "eeweeeoe"'
    json 'map(select(.status == "error")) | all(.message != "" and .output == null)'
    holds out 3.png 7.png
    expect 1 octodct decode in missing.jpg -o out
    says 'missing.jpg: cannot read: No such file or directory'
    says '; 1 with a warning; 6 failed'
}

test_a_very_large_folder_keeps_its_outputs_apart() {
    # Enough for two windows of a listing, and for the ledgers to spill to disk.
    mkdir in out later
    seq -f in/%g.jpg 17000 | xargs touch
    local name temporary
    for name in in/1 in/17000 later/{1,2,17000,own}; do
        cp a.jpg "$name.jpg"
    done
    ln later/own.jpg out/own.png
    for temporary in . missing; do
        expect 1 env TMPDIR=$temporary octodct decode in later -o out --json --route host
        json 'length == 17004 and (map(.file) | unique | length == 17004)
              and (map(select(.message | contains("already the output")) | .file)
                   == ["later/1.jpg", "later/17000.jpg"])
              and (.[-1].message | contains("would overwrite the input later/own.jpg"))'
        holds out 1.png 2.png 17000.png own.png
    done
}

test_a_run_passes_over_its_own_outputs() {
    mkdir -p in/later
    local name
    for name in in/{1,2,3,4} in/later/5; do
        cp a.jpg "$name.jpeg"
    done
    expect 0 octodct decode in/*.jpeg in/later -o in/later --format jpeg --threads 1 --json
    json 'length == 5'
    holds in/later {1,2,3,4,5}.jpg 5.jpeg
}

test_many_threads_keep_the_order() {
    mkdir in
    local i
    for i in {100..299}; do
        make-jpeg "$i" $((1 + i * 37 % 200))x40 >"in/$i.jpg"
        djpeg "in/$i.jpg"
    done >all.pnm
    expect 0 octodct decode in -o - --format pnm --threads 8
    cmp stdout all.pnm
    expect 0 octodct decode in -o out --format pnm --threads 3 --route device --json
    json 'length == 200 and map(.file) == (map(.file) | sort) and all(.route == "device")'
    cat out/* | cmp - all.pnm
    expect 0 octodct decode in -o png --threads 1
    expect 0 octodct decode in -o - --threads 8
    cat png/* | cmp - stdout
}

test_images_beyond_the_budget_wait_their_turn() {
    # The small files teach it to expect little. Three of the others exceed the budget of 512 MiB.
    mkdir in
    local i
    for i in {100..199}; do
        cp a.jpg "in/$i.jpg"
    done
    make-jpeg 2 16x16 | sed 's/\xff\xc0\x00\x11\x08\x00\x10\x00\x10/\xff\xc0\x00\x11\x08\x20\x00\x20\x00/' >large.jpg
    # Zeros in place of the end marker give the file enough data for the size that it claims.
    truncate -s -2 large.jpg
    truncate -s 1M large.jpg
    expect 0 octodct info large.jpg --json
    json '.[0].width == 8192 and .[0].height == 8192'
    local inputs=(in large.jpg a.jpg large.jpg large.jpg large.jpg a.jpg)
    local wanted
    wanted=$(for i in in/* "${inputs[@]:1}" large.jpg; do
        djpeg -nosmooth "$i" 2>/dev/null || (($? == 2))
    done | cksum)
    equal "$({ octodct decode "${inputs[@]}" - -o - --format pnm --no-smooth --threads 3 \
        --route host < <(cat large.jpg) 2>stderr || (($? == 2)); } | cksum)" "$wanted"
    says '107 images'
}

test_standard_input_is_read_from_where_it_stands() {
    { echo skipped && cat a.jpg; } >both
    { read -r && expect 0 octodct decode - -o got.pnm && cat >rest; } <both
    like_djpeg got.pnm a.jpg
    [[ ! -s rest ]]
}

test_two_inputs_never_share_an_output() {
    mkdir in
    make-jpeg 2 20x20 >in/a.jpeg
    cp a.jpg in
    expect 1 octodct decode in a.jpg -o out --format pnm
    says 'in/a.jpg: out/a.pnm is already the output of in/a.jpeg'
    says ' a.jpg: out/a.pnm is already the output of in/a.jpeg'
    like_djpeg out/a.pnm in/a.jpeg
    expect 1 octodct decode in -o out --format pnm --skip-existing
}

test_a_bad_file_leaves_its_output_to_a_good_one() {
    mkdir in
    : >in/a.jfif
    cp a.jpg in/a.jpeg
    make-jpeg 2 20x20 >in/a.jpg
    expect 1 octodct decode in -o out --format pnm --threads 3
    says 'in/a.jpg: out/a.pnm is already the output of in/a.jpeg'
    like_djpeg out/a.pnm a.jpg
}

test_linked_output_folders_lose_nothing() {
    mkdir -p in/{x,y} out
    cp a.jpg in/x
    make-jpeg 2 20x20 >in/y/a.jpg
    ln -s x out/y
    expect 1 octodct decode in -o out --format pnm
    says 'in/y/a.jpg: out/y/a.pnm is already the output of in/x/a.jpg'
    like_djpeg out/x/a.pnm a.jpg
}

test_each_folder_is_searched_once() {
    local from to
    for from in {1..7}; do
        mkdir -p "in/$from"
        cp a.jpg "in/$from/$from.mpo"
        for to in {1..7}; do
            ln -s "../$to" "in/$from/to$to"
        done
    done
    printf '\0\5\26\7attributes' >in/1/._1.jpg
    expect 0 octodct decode in -o out
    holds out 1/1.png 2/2.png 3/3.png 4/4.png 5/5.png 6/6.png 7/7.png
    cp a.jpg in/2/._photo.jpg
    expect 0 octodct info in/1 --json
    json 'length == 8'
}

test_an_input_is_never_overwritten() {
    cp a.jpg original
    ln -s a.jpg link.png
    expect 1 octodct decode a.jpg -o ./a.jpg
    says 'would overwrite the input a.jpg'
    expect 1 octodct decode a.jpg -o link.png
    expect 1 octodct decode . -o . --format jpeg
    expect 1 octodct decode . -o . --format jpeg --skip-existing
    expect 1 bash -c 'octodct decode - -o a.jpg <a.jpg'
    expect 1 bash -c 'octodct decode a.jpg -o - >>a.jpg'
    mkdir other
    make-jpeg 2 20x20 >other/a.jpeg
    expect 1 octodct decode other a.jpg -o . --format jpeg
    says 'other/a.jpeg: the output ./a.jpg would overwrite the input a.jpg'
    cmp a.jpg original
}

test_thumbnails_below_the_input_are_not_inputs() {
    expect 0 octodct decode . -o thumbs --format jpeg --fit 8x8
    cp a.jpg b.jpg
    expect 0 octodct decode . -o thumbs --format jpeg --fit 8x8 --skip-existing
    expect 0 octodct decode . -o thumbs --format jpeg --fit 8x8
    holds thumbs a.jpg b.jpg
}

test_skip_existing_resumes() {
    cp a.jpg b.jpg
    mkdir out
    echo kept >out/a.pnm
    expect 0 octodct decode a.jpg b.jpg -o out --format pnm --skip-existing
    says '; 1 skipped'
    equal "$(cat out/a.pnm)" kept
    like_djpeg out/b.pnm b.jpg
    expect 0 octodct decode a.jpg -o out/a.pnm --skip-existing --json
    json '.[0] | .status == "ok" and .route == null and .output == "out/a.pnm"'
}

test_a_replaced_file_keeps_its_link_and_permissions() {
    touch real.pnm
    chmod 600 real.pnm
    ln -s real.pnm link.pnm
    expect 0 octodct decode a.jpg -o link.pnm
    like_djpeg real.pnm a.jpg
    equal "$(find real.pnm -perm 600)" real.pnm
}

test_a_failed_write_leaves_the_old_file() {
    make-jpeg 2 300x300 >big.jpg
    local name
    for name in big.png big.pnm big.npy big.jpeg; do
        mkdir -p "to-$name"
        echo old >"to-$name/$name"
        expect 1 bash -c "ulimit -f 1 && octodct decode big.jpg -o to-$name/$name --route host"
        says "cannot write to-$name/$name: File too large"
        holds "to-$name" $name
        equal "$(cat "to-$name/$name")" old
    done
    expect 1 octodct decode a.jpg -o /dev/full
    says 'No space left on device'
    expect 1 bash -c 'octodct decode a.jpg -o a.png --json >/dev/full'
    says 'cannot write to standard output'
    expect 1 octodct decode a.jpg -o missing/a.png
    says 'cannot write missing/a.png: No such file or directory'
}

test_a_signal_leaves_no_half_file() {
    local signal pid code
    for signal in INT TERM KILL; do
        mkdir $signal
        # A shell starts background jobs with SIGINT ignored, and may have started this test so.
        env --default-signal=INT BAD_DISK='rename stall 1' LD_PRELOAD="$bad_disk" \
            ASAN_OPTIONS=verify_asan_link_order=0 \
            octodct decode a.jpg -o $signal/out.png --route host &
        pid=$!
        while [[ -z $(ls -A $signal) ]]; do
            kill -0 $pid
            sleep 0.02
        done
        kill -s $signal $pid
        code=0
        wait $pid || code=$?
        equal "$(kill -l $code)" $signal
        [[ ! -e $signal/out.png ]]
    done
    holds INT
    holds TERM
}

test_pipes_are_written_directly() {
    mkfifo pipe
    cat pipe >got.pnm &
    expect 0 octodct decode a.jpg -o pipe --format pnm
    wait $!
    [[ -p pipe ]]
    like_djpeg got.pnm a.jpg
    echo first >both
    octodct decode a.jpg -o /dev/stdout --format pnm >>both
    { echo first && djpeg a.jpg; } | cmp - both
}

test_a_closed_pipe_stops_the_run() {
    make-jpeg 2 400x400 >b.jpg
    expect 1 bash -o pipefail -c \
        'octodct decode b.jpg b.jpg b.jpg -o - --format pnm --threads 1 | head -c 1'
    equal "$(grep -c 'cannot write to standard output: Broken pipe' stderr)" 1
    says 'stopped before the last input'
    # shellcheck disable=SC2016 # The inner shell expands it.
    expect 1 bash -o pipefail -c 'octodct info $(yes a.jpg | head -n 9000) | head -n 1'
    [[ ! -s stderr ]]
}

test_odd_names_stay_text() {
    mkdir in
    local odd=$'in/-a "b" \\ \e[31m\n\xc2\x9b\xff\xed\xa0\x80 \xc3\xa9%s' long
    long=$(printf '%0251d' 0)
    cp a.jpg "$odd.jpg"
    cp a.jpg "in/$long.jpg"
    expect 0 octodct decode in -o in --json
    [[ -f $odd.png && -f in/$long.png ]]
    iconv -f UTF-8 -t UTF-16 stdout >/dev/null
    json '.[0].file == "in/-a \"b\" \\ \u001b[31m\n\u009b\ufffd\ufffd\ufffd\ufffd \u00e9%s.jpg"'

    local shown=$'in/-a "b" \\ \\x1b[31m\\x0a\\xc2\\x9b\\xff\\xed\\xa0\\x80 \xc3\xa9%s.jpg: '
    expect 0 octodct info "$odd.jpg"
    [[ $(cat stdout) == "$shown"* ]]
    : >"$odd.jpg"
    expect 1 octodct decode "$odd.jpg" -o out.png
    says "$shown"
}

test_limits_name_their_option() {
    expect 0 octodct decode a.jpg -o a.png --max-pixels $((67 * 45)) --max-file-size "$(wc -c <a.jpg)"
    expect 1 octodct decode a.jpg -o out.png --max-pixels $((67 * 45 - 1))
    says --max-pixels
    expect 1 octodct decode a.jpg -o out.png --resize 60000x60000
    says --max-pixels
    make-jpeg 2 40x40 progressive >scans.jpg
    expect 1 octodct decode scans.jpg -o out.png --max-scans 3
    says --max-scans
    expect 1 octodct decode - -o out.png --max-file-size 1M </dev/zero
    says '1048576 bytes (--max-file-size)'
    [[ ! -e out.png ]]
}

test_refused_files_are_not_read_whole() {
    # No memory could hold this sparse file.
    cp a.jpg huge.jpg
    truncate -s 1T huge.jpg
    expect 1 octodct decode huge.jpg -o out.png
    says --max-file-size
    expect 1 octodct decode huge.jpg -o out.png --max-file-size 2T --max-pixels 100
    says --max-pixels
    expect 0 octodct info huge.jpg --max-file-size 2T
}

run_tests
