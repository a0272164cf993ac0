#!/usr/bin/env bash
# The pixels that decode writes, on every route and with every option.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

test_every_route_equals_djpeg() {
    mkdir in
    mv a.jpg in
    make-jpeg 2 1x1 >in/dot.jpg
    make-jpeg 3 33x90 gray >in/gray.jpg
    make-jpeg 4 40x24 cmyk >in/cmyk.jpg
    local way name
    for way in device:two-pass device:fused hybrid:auto host:auto; do
        expect 0 octodct decode in -o "$way" --route "${way%:*}" --idct "${way#*:}" \
            --format pnm --json
        json "length == 4 and all(.route == \"${way%:*}\" and .status == \"ok\")"
        for name in a dot gray cmyk; do
            like_djpeg "$way/$name.pnm" "in/$name.jpg"
        done
    done
}

test_a_small_job_stays_on_the_host_unless_a_device_is_named() {
    expect 0 env -u OCTODCT_DEVICE octodct decode a.jpg -o a.pnm --json
    json '.[0].route == "host"'
    expect 0 octodct decode a.jpg -o a.pnm --json --device 0
    json '.[0].route | IN("device", "hybrid")'
    expect 0 env OCTODCT_DEVICE=0 octodct decode a.jpg -o a.pnm --json
    json '.[0].route | IN("device", "hybrid")'
}

test_a_step_down_is_explained() {
    djpeg a.jpg | cjpeg -arithmetic >coded.jpg
    expect 0 octodct decode coded.jpg -o coded.pnm --route device
    says 'coded.jpg: took the hybrid route: '
    says '(0 device, 1 hybrid, 0 host)'
    like_djpeg coded.pnm coded.jpg
    expect 0 octodct decode coded.jpg -o coded.pnm --route device --json
    json '.[0] | .route == "hybrid" and (.reason | test("arithmetic"))'
}

# on_device OUTPUT OPTION...
on_device() {
    expect 0 octodct decode a.jpg -o "$@" --route device --json
    json '.[0].route == "device"'
}

test_options_that_djpeg_has() {
    on_device out.pnm --scale 3/8
    like_djpeg out.pnm -scale 3/8 a.jpg
    on_device out.pnm --no-smooth
    like_djpeg out.pnm -nosmooth a.jpg
    on_device out.pnm --color grey
    like_djpeg out.pnm -grayscale a.jpg
}

# Standard input as rows of this many decimal numbers.
rows() {
    od -An -v -tu1 -w"$1" | awk '{ $1 = $1; print }'
}

test_crop_and_mirror() {
    on_device out.raw --color gray --crop 3x2+5+7 --mirror
    equal "$(rows 3 <out.raw)" \
        "$(djpeg_samples -grayscale a.jpg | rows 67 | awk 'NR == 8 || NR == 9 { print $8, $7, $6 }')"
}

test_orientation_only_on_request() {
    make-jpeg 5 3x2 gray 6 >a.jpg
    on_device out.pnm
    like_djpeg out.pnm a.jpg
    on_device out.raw --orient
    equal "$(rows 2 <out.raw)" \
        "$(djpeg_samples a.jpg | rows 6 | awk '{ print $4, $1; print $5, $2; print $6, $3 }')"
}

test_resize_and_fit() {
    local filter
    for filter in box bilinear bicubic lanczos; do
        on_device $filter.raw --resize 20x30 --filter $filter
        json '.[0] | .width == 20 and .height == 30'
        expect 0 octodct decode a.jpg -o host.raw --resize 20x30 --filter $filter --route host
        cmp host.raw $filter.raw
    done
    equal "$(cksum {box,bilinear,bicubic,lanczos}.raw | cut -d' ' -f1 | sort -u | wc -l)" 4
    on_device default.raw --resize 20x30
    cmp default.raw bicubic.raw
    on_device 12.raw --resize 60x10 --pillow 12.1
    on_device 13.raw --resize 60x10 --pillow 13.0.0 # It shrinks the height first.
    expect 1 cmp 12.raw 13.raw
    on_device out.raw --fit 30x30
    json '.[0] | .width == 30 and .height == 20'
    on_device out.raw --fit 300x300
    json '.[0] | .width == 67 and .height == 45'
}

test_channel_orders() {
    djpeg_samples a.jpg | rows 3 >rgb
    on_device out.raw --color bgra
    awk '{ print $3, $2, $1, 255 }' rgb | cmp - <(rows 4 <out.raw)
    on_device out.raw --color rgb-planar
    { cut -d' ' -f1 rgb && cut -d' ' -f2 rgb && cut -d' ' -f3 rgb; } | cmp - <(rows 1 <out.raw)
    on_device out.raw --color ycbcr-planes
    json '.[0].planes | map([.width, .height]) == [[67, 45], [34, 23], [34, 23]]'
    djpeg_samples -grayscale a.jpg | cmp - <(head -c $((67 * 45)) out.raw)
}

test_damage_is_a_warning_unless_strict() {
    head -c -200 a.jpg >cut.jpg
    expect 2 octodct decode cut.jpg -o cut.pnm --route device
    says 'cut.jpg: warning: Premature end of JPEG file'
    like_djpeg cut.pnm -memsrc cut.jpg
    expect 1 octodct decode cut.jpg -o strict.pnm --strict
    [[ ! -e strict.pnm ]]
}

test_without_opencl() {
    mkdir vendors
    local bare=(env -u OCTODCT_DEVICE -u OCL_ICD_FILENAMES "OCL_ICD_VENDORS=$PWD/vendors" octodct)
    expect 0 "${bare[@]}" decode a.jpg -o a.pnm
    like_djpeg a.pnm a.jpg
    expect 1 "${bare[@]}" decode a.jpg -o b.pnm --route device
    says OpenCL
    expect 1 "${bare[@]}" devices
    says nstall
}

run_tests
