#!/usr/bin/env bash
# Which inputs are found: in lists as people save them, among other systems' files, and in archives
# with links or damage.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"
source "$(dirname "$0")/libarchive.sh"

# finds 'NAME...' ARGUMENT...: check takes these inputs and no others, and all are good.
finds() {
    expect 0 octodct check --route host --json "${@:2}"
    equal "$(good_inputs)" "$1"
}

good_inputs() {
    jq -rs 'map(select(.status == "ok").file) | join(" ")' stdout
}

# reports TEXT: the last check has failed for a reason with this text.
reports() {
    jq -es --arg text "$1" 'any(.status == "error" and (.message | contains($text)))' stdout \
        >/dev/null || fail "no '$1' in: $(cat stdout)"
}

test_lists_as_people_save_them() {
    local list mark='\xef\xbb\xbf'
    cp a.jpg 'é b.jpg'
    for list in "${mark}a.jpg\r\né b.jpg\r\n" "${mark}a.jpg\n${mark}é b.jpg" 'a.jpg\ré b.jpg\r' \
        '"a.jpg"\r\n"é b.jpg"' "'a.jpg' \n'é b.jpg' " '\n a.jpg  \n \t\n""\né b.jpg\t\n\n'; do
        finds 'a.jpg é b.jpg' --files-from <(printf %b "$list")
    done
    finds 'a.jpg é b.jpg' -0 --files-from <(printf %b "${mark}a.jpg\0é b.jpg\0")
    cp a.jpg '"a.jpg"'
    cp a.jpg ' a.jpg'
    finds '"a.jpg"  a.jpg' --files-from - <<<$'"a.jpg"\n a.jpg'
    mkdir 0 1
    cp a.jpg 0
    cp a.jpg 1
    finds '0/a.jpg 1/a.jpg' -0 --files-from <(printf '%s\0' 0 1)
    expect 1 octodct check -0 --files-from - <<<$'a.jpg\na.jpg'
    says 'leave out -0'
    expect 1 octodct check --files-from <(printf '%05000d' 0)
    says 'a name is longer than'
}

test_lists_in_utf16_are_refused() {
    local text mark order null
    for text in './a.jpg\r\n' 'a.jpg\0' '..' '/写真' '写真\n' 'фото\r\n'; do
        for mark in '' '\xef\xbb\xbf'; do
            for order in LE BE; do
                printf %b "$mark$text" | iconv -f UTF-8 -t UTF-16$order >list
                for null in '' -0; do
                    # The limit ends a search of the root folder.
                    expect 1 timeout 20 octodct check --files-from list ${null:+"$null"}
                    says UTF-16
                    [[ ! -s stdout ]]
                done
            done
        done
    done
}

test_what_other_systems_leave_is_no_photo() {
    mkdir -p in/{.AppleDouble,.hidden,__MACOSX,@eaDir/a.jpg,.@__thumb}
    printf '\0\5\26\7attributes' | tee in/.AppleDouble/a.jpg >in/__MACOSX/._a.jpg
    tee in/{a,.AppleDouble/real,.hidden/b,@eaDir/mine}.jpg <a.jpg >/dev/null
    tee in/@eaDir/a.jpg/SYNOPHOTO_THUMB_M.jpg <a.jpg >in/.@__thumb/defaulta.jpg
    finds 'in/.AppleDouble/real.jpg in/.hidden/b.jpg in/@eaDir/mine.jpg in/a.jpg' in
    finds in/.@__thumb/defaulta.jpg in/.@__thumb
    has_libarchive || return 0
    tar -C in --sort=name -cf t.tar .AppleDouble .@__thumb @eaDir __MACOSX
    finds 't.tar/.AppleDouble/real.jpg t.tar/@eaDir/mine.jpg' t.tar
}

test_an_input_with_only_other_images_says_so() {
    mkdir -p in/sub
    touch in/{a.png,b.PNG,sub/c.webp,d.heic,notes.txt}
    printf '\0\5\26\7attributes' >in/._a.png
    expect 1 octodct decode in -o out
    says 'file in it, only 2 PNG files, 1 WebP file, 1 HEIC file and 1 file with no image extension'
    cp a.jpg in/sub
    expect 1 octodct encode in/sub -o out
    says 'file in it, only 1 JPEG file and 1 WebP file'
    has_libarchive || return 0
    tar -C in -cf in.tar a.png ._a.png d.heic notes.txt
    expect 1 octodct decode in.tar -o out
    says 'file in it, only 1 PNG file and 1 HEIC file'
}

test_links_give_what_unpacking_gives() {
    has_libarchive || return 0
    mkdir -p in/{blobs,sub} unpacked
    cp a.jpg in/a.jpg
    make-jpeg 2 30x20 >in/blobs/1
    ln in/a.jpg in/hard.jpg
    ln -s blobs in/store
    ln -s ../store/./1 in/sub/ahead.jpg
    ln -s sub/ahead.jpg in/chain.jpg
    ln -s a.jpg in/soft.jpg
    tar -C in -cf in.tar ./a.jpg sub chain.jpg hard.jpg soft.jpg store blobs
    # The hard link keeps the old bytes of a name that comes again, and the symbolic one does not.
    make-jpeg 3 20x30 >a.jpg
    tar -rf in.tar a.jpg
    tar -C unpacked -xf in.tar
    expect 0 octodct decode unpacked -o wanted --format pnm --route host
    expect 1 octodct decode in.tar -o got --format pnm --route host
    says 'in.tar/a.jpg: got/a.pnm is already the output of in.tar/./a.jpg'
    diff -r -x a.pnm -x '.octodct*' wanted got

    ln -s loop.jpg loop.jpg
    ln -s ../a.jpg above.jpg
    ln -s /a.jpg absolute.jpg
    tar -cf bad.tar a.jpg loop.jpg above.jpg absolute.jpg
    expect 1 octodct check bad.tar --route host --json
    json 'map(.message // "" | contains("a link to no file")) == [false, true, true, true]'
}

test_each_member_goes_with_its_own_image() {
    has_libarchive || return 0
    local name names=(z.cls s.1.jpg s.1.cls s.2.cls s.2.jpg notes w.image.jpg w.cls
        m.right.jpg m.left.jpg m.right.json m.cls z.jpg z.jpg.json)
    for name in "${names[@]}"; do
        if [[ $name == *.jpg ]]; then cp a.jpg "$name"; else echo "$name" >"$name"; fi
    done
    ln z.cls w.txt
    ln -s notes s.1.txt
    tar -cf in.tar "${names[@]}" w.txt s.1.txt
    expect 0 octodct thumbnail in.tar -o out.tar --size 16 --route host
    equal "$(tar -tf out.tar | xargs)" "$(echo s.1.{jpg,cls,txt} s.2.{jpg,cls} w.{image.jpg,cls,txt} \
        m.right.{jpg,json} m.left.jpg m.cls z.{jpg,cls,jpg.json} notes)"
    equal "$(tar -xOf out.tar s.1.txt s.2.cls w.txt | xargs)" 'notes s.2.cls z.cls'
}

test_a_repeated_key_keeps_its_own_label() {
    has_libarchive || return 0
    mkdir first second
    echo 1 >first/k.cls
    echo 'no image' >first/k.jpg
    echo 2 >second/k.cls
    cp a.jpg second/k.jpg
    tar -cf in.tar -C first k.cls k.jpg -C ../second k.cls k.jpg
    expect 1 octodct thumbnail in.tar -o out.tar --size 16 --route host
    equal "$(tar -tf out.tar | xargs)" 'k.jpg k.cls'
    equal "$(tar -xOf out.tar k.cls)" 2
}

test_a_sparse_member_is_named() {
    has_libarchive || return 0
    local format
    cp a.jpg holes.jpg
    truncate -s 1M holes.jpg
    (($(stat -c %b holes.jpg) < 1024)) || { echo "  left out: it needs sparse files" && return; }
    for format in gnu pax; do
        tar --format=$format -cSf t.tar holes.jpg a.jpg
        expect 1 octodct check t.tar --route host --json
        json 'map(.file) == ["t.tar/holes.jpg", "t.tar/a.jpg"] and .[1].status == "ok"'
        reports sparse
    done
}

# survives 'NAME...' TEXT: x.tar is reported as damaged with this text, and still gives these images.
survives() {
    expect 1 octodct check x.tar --route host --json
    equal "$(good_inputs | sed 's|x.tar/||g')" "$1"
    reports "$2"
}

# overwrite BLOCK COUNT: puts standard input into x.tar, which is otherwise a copy of t.tar.
overwrite() {
    cp t.tar x.tar
    dd of=x.tar seek="$1" count="$2" conv=notrunc iflag=fullblock status=none
}

test_no_member_is_lost_in_silence() {
    has_libarchive || return 0
    truncate -s 20K a.jpg
    cp a.jpg b.jpg
    cp a.jpg c.jpg
    local blocks=41 records # A member takes so many, with its header.
    for records in 1 20 128 2048; do
        tar --format=gnu -b $records -cf t.tar a.jpg b.jpg c.jpg
        finds 't.tar/a.jpg t.tar/b.jpg t.tar/c.jpg' t.tar
    done
    tar --format=gnu -cf t.tar a.jpg b.jpg c.jpg

    local lost="from byte $((512 * blocks)) to $((1024 * blocks)) are lost, after a.jpg"
    overwrite $blocks $blocks </dev/zero
    survives 'a.jpg c.jpg' "$lost"
    overwrite $blocks 1 </dev/zero
    survives 'a.jpg c.jpg' "$lost"
    overwrite $blocks 1 <<<'garbage'
    survives 'a.jpg c.jpg' "$lost"
    overwrite 0 2 </dev/zero
    survives 'b.jpg c.jpg' 'after its start'
    overwrite $blocks $((2 * blocks)) </dev/zero
    survives a.jpg 'on are lost, after a.jpg'

    head -c $((1024 * blocks)) t.tar >x.tar
    survives 'a.jpg b.jpg' 'cut short'
    head -c $((1024 * blocks - 700)) t.tar >x.tar
    survives a.jpg 'cut short within this member'
    cat <(tar -c a.jpg) <(tar -c b.jpg c.jpg) >x.tar
    survives 'a.jpg b.jpg c.jpg' 'two archives were joined'

    tar --format=pax -cf t.tar a.jpg b.jpg
    overwrite 1 1 </dev/zero
    survives 'a.jpg b.jpg' 'damaged in the header of a.jpg'
}

run_tests
