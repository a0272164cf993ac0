#!/usr/bin/env bash
# check, lists of files and tar archives.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"
source "$(dirname "$0")/libarchive.sh"

test_check_lists_the_damaged_files() {
    head -c -40 a.jpg >short.jpg
    make-jpeg 2 90x90 progressive | head -c -40 >scans.jpg
    local route
    for route in device host; do
        expect 2 octodct check . --route $route --json
        json "map(.status) == [\"ok\", \"warning\", \"warning\"] and .[0].route == \"$route\""
    done
    expect 0 octodct check a.jpg --quiet
    [[ ! -s stdout && ! -s stderr ]]
    expect 1 octodct check short.jpg --strict
    : >empty.jpg
    expect 1 octodct check .
    equal "$(cut -d: -f1 stdout)" $'./empty.jpg\n./scans.jpg\n./short.jpg'
    holds . a.jpg empty.jpg scans.jpg short.jpg stdout stderr
}

test_a_list_of_files() {
    mkdir -p x/y
    cp a.jpg x/y/b.jpg
    cp a.jpg $'x/new\nline.jpg'
    expect 0 octodct decode a.jpg --files-from - -o flat <<<$'\nx/y/b.jpg\r'
    holds flat a.png b.png
    find ./x -type f -print0 >list
    expect 0 octodct decode --files-from list -0 -o tree --parents ../"${PWD##*/}"/x/../a.jpg
    [[ -f tree/a.png && -f tree/x/y/b.png && -f $'tree/x/new\nline.png' ]]
    expect 1 octodct check --files-from list
    says 'add -0'
    expect 1 octodct check --files-from missing
    says 'missing: cannot read'
}

test_archives_in_and_out() {
    local long
    long=$(printf 'é%0150d' 0)
    mkdir -p in/sub back
    make-jpeg 2 30x20 >"in/sub/$long.jpg"
    cp a.jpg in/b.jpg
    printf '\0\5\26\7attributes' >in/._b.jpg
    echo text >in/b.txt
    tar -C in --format=pax -cf in.tar .
    has_libarchive || return 0
    expect 0 octodct decode in -o plain --format jpeg
    expect 0 octodct decode in.tar -o out --format jpeg
    diff -r plain out
    expect 0 octodct decode in.tar -o out.tar --format jpeg
    tar -C back -xf out.tar
    cp in/b.txt plain
    diff -r plain back
    expect 0 octodct decode a.jpg -o pixels.tar --format pnm
    tar -xOf pixels.tar a.pnm | cmp - <(djpeg a.jpg)
    expect 0 octodct encode pixels.tar -o -
    cmp stdout plain/b.jpg
    expect 1 octodct decode in.tar -o in.tar
    says 'would overwrite the input in.tar'
    expect 1 bash -c 'ulimit -f 1 && octodct decode in -o out.tar --route host'
    says 'File too large'
    tar -df out.tar -C back
}

test_endless_names_and_links_are_refused() {
    local far
    far=$(printf 'd/../%.0s' {1..900})
    ln -s "${far:0:500}a.jpg" near.jpg
    ln -s "${far:0:1000}a.jpg" far.jpg
    ln -s LONG long.jpg
    cp a.jpg NAME.jpg
    tar -cf in.tar --transform "s|LONG|${far}a.jpg|;s|NAME|${far//[.\/]/x}|" \
        a.jpg NAME.jpg near.jpg far.jpg long.jpg
    has_libarchive || return 0
    expect 1 octodct decode in.tar -o out
    says '... is lost, since its name is too long'
    says 'far.jpg: not a regular file, but a link to no file'
    says 'long.jpg: a link whose target is too long'
    holds out a.png near.png
}

test_a_member_stays_inside_the_output() {
    mkdir deep
    ln -s /etc/passwd link.jpg
    tar -cPf in.tar --transform 's|^a|../../up|' a.jpg link.jpg
    tar -rPf in.tar --transform "s|^a|$PWD/deep/abs|" a.jpg
    has_libarchive || return 0
    expect 1 octodct decode in.tar -o deep/er/out
    says 'in.tar/link.jpg: not a regular file'
    holds deep er/out/up.png "er/out$PWD/deep/abs.png"
    head -c 1024 in.tar >cut.tar
    cp a.jpg not.tar
    expect 1 octodct check cut.tar not.tar
    grep -q '^cut.tar: the archive is damaged' stdout
    grep -q '^not.tar: .*\(not a tar\|damaged\)' stdout
}

run_tests
