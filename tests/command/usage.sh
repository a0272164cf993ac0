#!/usr/bin/env bash
# Help, bad usage, the terminal, info and devices.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

subcommands=(decode encode thumbnail transform check info devices verify bench tune selftest)

test_help_and_version() {
    expect 0 octodct --version
    grep -qE '^octodct [0-9]+\.[0-9]+\.[0-9]+$' stdout
    expect 1 octodct
    says Examples:
    local name
    for name in "${subcommands[@]}"; do
        expect 0 octodct --help
        grep -q "^  $name " stdout
        expect 0 octodct help
        expect 0 octodct help "$name"
        grep -q "^Usage: octodct $name" stdout
        expect 0 octodct "$name" --help
        grep -q "^  octodct $name" stdout
    done
}

test_a_lost_report_fails_with_its_cause() {
    local arguments
    for arguments in 'decode --help' 'info a.jpg' devices 'verify a.jpg' 'verify --json a.jpg' \
        'bench a.jpg' selftest; do
        expect 1 bash -c "octodct $arguments >/dev/full"
        says 'cannot write to standard output: No space left on device'
    done
}

test_every_option_is_in_the_manual() {
    local name flag
    for name in "${subcommands[@]}"; do
        for flag in $(octodct "$name" --help | sed -nE 's/^  (-., )?(--[a-z-]+).*/\2/p'); do
            grep -qF -- "${flag//-/\\-}" "$source_folder/tools/octodct.1" ||
                fail "the man page lacks $flag"
        done
    done
}

# refuses MESSAGE OPTION...
refuses() {
    expect 1 octodct decode a.jpg -o out.png "${@:2}"
    says "$1"
    holds . a.jpg stdout stderr
}

test_bad_usage_names_the_cause() {
    refuses "unknown option '--fast'" --fast
    refuses "unknown option '-x'" -x
    refuses "unknown option '--mirr'; did you mean --mirror?" --mirr
    refuses "unknown option '--sca'; did you mean --scale?" --sca 1/2
    refuses "unknown option '--sca'; did you mean --scale?" --sca=1/2
    refuses '--scale needs a value' --scale
    refuses '--orient takes no value' --orient=6
    refuses "--format 'gif': expected png, pnm, raw, npy or jpeg" --format gif
    refuses "--route 'gpu': expected auto, device, hybrid or host" --route gpu
    refuses "--color 'hsv': expected rgb, " --color hsv
    refuses '--color bgr: png holds only' --color bgr
    refuses '--quality is for --format jpeg' --quality 80
    refuses "--png-level '10': expected a whole number from 0 to 9" --png-level 10
    refuses 'either --resize or --fit' --resize 1x1 --fit 1x1
    refuses 'no such device' --device 'no such device'
    refuses 'cannot go with --route host' --device cpu --route host
    refuses 67x45 --crop 60x40+8+0
    refuses 'need a folder' a.jpg
    refuses "-o is given twice: 'out.png' and 'b.png'" -o b.png
    refuses "'-optimize' is an option of djpeg or cjpeg; here it is --optimize" -optimize
    refuses "'-outfile' is an option of djpeg or cjpeg; here it is -o PATH" -outfile x
    refuses "unknown option '-orient'; did you mean --orient?" -orient
    refuses '--filter needs --resize or --fit' --filter box
    refuses '--optimize is for --format jpeg' --optimize
    expect 1 octodct decode a.jpg -o - --json
    says 'cannot both go to standard output'
    local pair
    for pair in scale={0/8,1/0,17/8,0.5,1/2/,1000000000/1000000000} crop={0x1+0+0,4x4,4x4+-1+0} \
        resize={0x5,5,4294967297x1} pillow={new,0.1} threads={0,-1,2x,} \
        max-file-size={0,1X,99999999999T}; do
        refuses "--${pair%=*} '${pair#*=}': expected" "--$pair"
    done
    expect 1 octodct decode a.jpg
    says 'no output given'
    expect 1 octodct decode -o out.png
    says 'no input given'
    expect 1 octodct a.jpg
    says "unknown command 'a.jpg'"
}

test_the_bar_appears_only_on_a_terminal() {
    expect 0 octodct decode a.jpg -o out.png --route host
    [[ $(cat stderr) =~ ^'1 image in '[0-9.]+' s, '[0-9.]+' MP/s, on the host (0 device, 0 hybrid, 1 host)'$ ]]
    expect 0 env TERM=xterm script -qec 'octodct decode a.jpg -o out.png' /dev/null </dev/null
    grep -qF $'=] 1/1\e[K\r\e[K1 image in' stdout
    expect 1 script -qec 'octodct decode a.jpg -o -' /dev/null </dev/null
    grep -q 'not writing an image to a terminal' stdout
}

test_info() {
    djpeg a.jpg | cjpeg -sample 2x1 -progressive -restart 3B >b.jpg
    expect 0 octodct info a.jpg b.jpg
    equal "$(cat stdout)" "a.jpg: 67x45, ycbcr 4:2:0, baseline
b.jpg: 67x45, ycbcr 4:2:2, progressive, restart interval 3"
    expect 1 octodct info --json missing.jpg - <b.jpg
    json 'map(.status) == ["error", "ok"]'
    json '.[1] | .width == 67 and .sampling == "2x1,1x1,1x1" and .process == "progressive"'
}

test_devices_lists_what_decode_uses() {
    expect 0 octodct devices --json
    json 'map(.index) == [range(length)] and (map(select(.default)) | length == 1)'
    local name
    name=$(jq -rs '.[0].name' stdout)
    expect 0 octodct devices
    grep -qF "0: $name (" stdout
    expect 0 octodct decode a.jpg -o out.png --device "$name" --route device
    says "on $name (1 device, 0 hybrid, 0 host)"
}

# completes EXPECTED WORD...
completes() {
    COMP_WORDS=(octodct "${@:2}")
    COMP_CWORD=$(($# - 1))
    _octodct octodct "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
    equal "${COMPREPLY[*]}" "$1"
}

test_completion() {
    # shellcheck source=/dev/null
    source "$source_folder/tools/completion/octodct"
    completes 'decode devices' de
    completes '--max-bytes --max-pixels --max-scans --max-file-size' decode --max
    completes 'hybrid host' verify --route h
    completes 'png pnm' decode --format = p
    completes '' decode a
}

run_tests
