#!/usr/bin/env bash
# The manual's commands run, and its links lead somewhere.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

pages=("$source_folder"/{README,CHANGELOG}.md "$source_folder"/docs/*.md)

# Each line of an sh block that starts with octodct runs, in a fresh copy of the inputs. selftest
# and bench take long, and the tests of the diagnostics run them.
test_the_commands_run() {
    mkdir -p inputs/{frames,photos,uploads}
    make-jpeg 1 640x480 >inputs/photo.jpg
    (
        cd inputs
        djpeg photo.jpg >photo.ppm
        cp ../a.jpg photos/
        cp photo.ppm frames/
        cp photo.{jpg,ppm} uploads/ && mv uploads/{photo,other}.ppm
        cat photo.jpg photo.jpg >clip.mjpeg
        tar cf shard.tar photo.jpg
    )
    local lines line
    mapfile -t lines < <(awk '/^```/ { in_sh = /^```sh$/ }
        in_sh && /^octodct / && !/^octodct (selftest|bench)/' "${pages[@]}")
    ((${#lines[@]} > 0)) || fail "the manual has no commands"
    for line in "${lines[@]}"; do
        cp -r inputs copy
        expect 0 sh -c "cd copy && $line"
        rm -r copy
    done
}

# anchors PAGE: the names by which links reach its headings.
anchors() {
    sed -n 's/^#\+ //p' "$1" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-'
}

test_the_links_lead_somewhere() {
    local page link file
    for page in "${pages[@]}"; do
        while read -r link; do
            file=$(dirname "$page")/${link%#*}
            [[ $link != '#'* ]] || file=$page
            [[ -e $file ]] || fail "$page links to $link"
            [[ $link != *'#'* ]] || grep -qxF -- "${link#*#}" <(anchors "$file") ||
                fail "$page links to $link"
        done < <(grep -oP '\]\(\K[^):]+(?=\))' "$page")
    done
}

run_tests
