#!/usr/bin/env bash
# Which device a decoder takes, and what it says of those that it cannot see or use. The ICD loader
# is shown only the mock driver.
# shellcheck source=../command/common.sh
source "$(dirname "$0")/../command/common.sh"

PATH=$PWD/tests/drivers:$PATH
mock=$PWD/tests/drivers/.libs/mock.so
[[ -e $mock ]] || { echo "The mock driver needs a build with shared libraries." && exit 77; }
unset OCTODCT_DEVICE OCL_ICD_FILENAMES POCL_CACHE_DIR
export OCL_ICD_PLATFORM_SORT=none MOCK_DEVICES

# machine DEVICE...: these devices, and no library of NVIDIA's, whatever the real machine has.
machine() {
    MOCK_DEVICES=$*
    rm -rf vendors libraries
    mkdir vendors libraries
    echo "$mock" >vendors/mock.icd
    : >libraries/libnvidia-opencl.so.1
    export OCL_ICD_VENDORS=$PWD/vendors LD_LIBRARY_PATH=$PWD/libraries:$library_path
}
library_path=${LD_LIBRARY_PATH:-/nowhere}

# takes HOW DEVICE: `start HOW` ends up with this device.
takes() {
    expect 0 start "$1"
    equal "$(head -1 stdout)" "$2"
}

lacks() {
    ! grep -qF -- "$1" stderr || fail "'$1' in: $(cat stderr)"
}

# prefers BETTER WORSE, in whichever order they are listed.
prefers() {
    local devices
    for devices in "$1 $2" "$2 $1"; do
        machine "$devices"
        takes auto "$1"
        expect 0 octodct devices --json
        json "map(select(.default).name) == [\"$1\"]"
    done
}

test_order() {
    prefers RTX-3060 Iris-Xe
    prefers MX-150 Iris-Xe # Smaller, but discrete.
    prefers RTX-3060 Arc-A380
    prefers H100 RTX-3060
    prefers Iris-Xe Xeon
    prefers phone Xeon

    machine Iris-Xe Xeon RTX-3060 RTX-3060
    takes --background RTX-3060
    takes gpu RTX-3060
    takes intel Iris-Xe
    takes cpu Xeon
    takes 0 Iris-Xe
    expect 0 octodct devices --json
    json 'map(.default) == [false, false, true, false]'
}

# A batch is cut into about so many pieces.
test_capacity() {
    local pair
    for pair in H100=135168 RTX-3060=28672 Iris-Xe=6144 gfx90a=53248 gfx1100=49152 Xeon=262144; do
        machine "${pair%=*}"
        expect 0 start auto
        equal "$(tail -1 stdout)" "${pair#*=}"
    done
}

test_unfit_devices_are_passed_over() {
    local pair name
    for pair in 'old=OpenCL 1.2' 'unavailable=not available' 'no-compiler=no compiler' \
        'no-int64=64-bit integers' 'big-endian=little-endian'; do
        name=${pair%=*}
        prefers Iris-Xe "$name"
        machine "$name" Xeon
        takes auto Xeon
        for how in "$name" 0 gpu --adopt; do
            expect 1 start "$how"
            says "$name cannot run the kernels"
            says "${pair#*=}"
        done
        takes --background none
        says "${pair#*=}"
    done
}

test_a_failed_start_goes_on_to_the_next() {
    machine Xeon Iris-Xe small-groups failed-context failed-build
    for how in auto gpu --background; do
        takes "$how" Iris-Xe
    done
    expect 1 start mock # The best one's failure is the one told.
    says 'the mock compiler refuses'
    expect 1 start 3
    says clCreateContext

    machine Xeon failed-build
    takes auto Xeon
    takes --background none
    says 'the mock compiler refuses'
}

test_having_no_gpu_is_no_news() {
    machine Xeon
    takes --background none
    equal "$(cat stderr)" ''
}

test_nvidia_without_its_icd_file() {
    machine
    cp "$mock" libraries/libnvidia-opencl.so.1
    expect 1 octodct devices
    says 'lack of nvidia.icd'
    lacks nvidia-opencl-icd

    MOCK_DEVICES=Xeon
    expect 0 octodct devices
    says 'lack of nvidia.icd'
    expect 1 start gpu
    says 'lack of nvidia.icd'
    takes auto Xeon
    takes --background none
    says 'lack of nvidia.icd'

    # After the cure, the loader takes the library, which here is a second copy of the mock.
    sh -c "$(sed -n 's/.*; run: //p' stderr)"
    expect 0 octodct devices --json
    json 'length == 2'
    takes --background none
    equal "$(cat stderr)" ''
}

test_pocl_without_its_cache() {
    machine hidden-pocl
    local variable
    for variable in HOME XDG_CACHE_HOME POCL_CACHE_DIR; do
        expect 1 env -u XDG_CACHE_HOME "$variable=$PWD/a.jpg" octodct devices
        says "cannot write its cache under $variable=$PWD/a.jpg"
        lacks pocl-opencl-icd
    done
    POCL_CACHE_DIR=$PWD expect 1 octodct devices
    lacks cache

    machine
    XDG_CACHE_HOME=$PWD/a.jpg expect 1 octodct devices
    says pocl-opencl-icd
}

run_tests
