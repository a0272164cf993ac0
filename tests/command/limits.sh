#!/usr/bin/env bash
# The command within limits on memory and threads.
# shellcheck source=tests/command/common.sh
source "$(dirname "$0")/common.sh"

# A sanitizer's shadow memory is beyond any limit, and its leak detector needs a thread.
can_limit() {
    if grep -qa __asan_init "$(command -v octodct)"; then
        echo "  left out under AddressSanitizer"
        return 1
    fi
}

# default_finishes COMMAND...: with enough work for `auto` to want a GPU.
default_finishes() {
    make-jpeg 1 1000x1000 >b.jpg
    mkdir in
    local i count=$((100 * $(nproc)))
    for ((i = 0; i < count; i++)); do
        ln b.jpg "in/$i.jpg"
    done
    expect 0 "$@" decode in --fit 16x16 --format raw -o host --route host
    expect 0 env -u OCTODCT_DEVICE "$@" decode in --fit 16x16 --format raw -o auto --json
    json "length == $count and any(.reason | contains(\"limits leave no room\"))"
    diff -r host auto
}

test_default_options_finish_with_few_addresses() {
    can_limit || return 0
    # Each thread takes addresses for its stack and heap, on any route.
    default_finishes prlimit --as=$(((290000 + 150000 * ($(nproc) > 2 ? $(nproc) - 2 : 0)) * 1024)) octodct
}

# The limit counts all threads of a user and does not bind root, so this takes a user of its own.
test_default_options_finish_with_few_threads() {
    can_limit || return 0
    if ((EUID != 0)); then
        echo "  left out: it needs root"
        return
    fi
    chmod a+rwx "$scratch" .
    cp "$(command -v octodct)" .
    default_finishes setpriv --reuid=$((2000000 + $$)) prlimit --nproc=4 ./octodct
}

test_jpegmem_changes_nothing() {
    make-jpeg 1 1000x800 progressive >b.jpg
    local route
    for route in host hybrid device; do
        expect 0 env JPEGMEM=1m octodct decode b.jpg -o "$route.ppm" --route "$route"
        like_djpeg "$route.ppm" b.jpg
    done
    expect 0 env JPEGMEM=1m octodct verify b.jpg --json
    json '.[0].identical'
}

# The pixels take 75 MB, and the limit includes the file and the threads' stacks.
test_the_host_works_in_bands() {
    can_limit || return 0
    make-jpeg 1 5000x5000 >b.jpg
    local decode=(prlimit --data=40000000 --stack=1000000 octodct decode b.jpg --route host --threads 1)
    expect 1 "${decode[@]}" -o whole.ppm
    says memory
    expect 0 "${decode[@]}" -o fit.ppm --fit 256x256
    expect 0 "${decode[@]}" -o crop.ppm --crop 512x512+3001+2003
    expect 0 octodct decode b.jpg --route device -o - --format pnm --fit 256x256
    cmp stdout fit.ppm
    expect 0 octodct decode b.jpg --route device -o - --format pnm --crop 512x512+3001+2003
    cmp stdout crop.ppm
}

run_tests
