/* The fuzz target for the parsers that are ours: markers, metadata, the scan script, unstuffing and
 * the recipe. The sanitizers find stray accesses, and the assertions what later stages rely on. */
#include "fuzz.h"

#undef NDEBUG
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "jpeg/markers.h"
#include "jpeg/metadata.h"
#include "jpeg/unstuff.h"
#include "stages/recipe.h"

static bool lies_within(odct_bytes file, const uint8_t *start, size_t size)
{
    return !size || (start >= file.data && start + size <= file.data + file.size);
}

static void fuzz_markers(odct_bytes file)
{
    odct_marker marker;
    for (odct_bytes rest = file; odct_next_marker(&rest, &marker);) {
        assert(lies_within(file, marker.body.data, marker.body.size));
        assert(rest.data + rest.size == file.data + file.size);
    }
    assert(odct_count_scans(file, 3) <= 4);
}

static void fuzz_metadata(odct_bytes file)
{
    const odct_exif exif = odct_find_exif(file);
    assert(lies_within(file, exif.block.data, exif.block.size));
    assert(exif.orientation >= 1 && exif.orientation <= 8);
    if (exif.orientation_offset) {
        assert(exif.orientation_offset < exif.block.size);
        assert(exif.block.data[exif.orientation_offset] == exif.orientation);
    }

    const size_t size = odct_read_icc(file.data, file.size, NULL, 0);
    assert(size <= file.size);
    if (size) {
        uint8_t *profile = malloc(size);
        assert(profile);
        const size_t again = odct_read_icc(file.data, file.size, profile, size);
        assert(again == size);
        free(profile);
    }
}

static void fuzz_scan(odct_bytes file, const odct_frame *frame, const odct_scan *scan)
{
    assert(lies_within(file, scan->coded.data, scan->coded.size));
    assert(scan->first <= scan->last && scan->last < 64);
    assert(scan->intervals > 0 && scan->slots <= ODCT_MAX_MCU_BLOCKS);
    uint32_t member[ODCT_MAX_MCU_BLOCKS];
    odct_scan_slots(frame, scan, member);
    if (scan->intervals > file.size) /* It cannot be whole, and would only take memory. */
        return;

    uint8_t *bits = malloc(scan->coded.size ? scan->coded.size : 1);
    uint32_t *starts = calloc(scan->intervals + (size_t)1, sizeof *starts);
    assert(bits && starts);
    if (odct_unstuff(scan, bits, starts)) {
        for (uint32_t i = 0; i < scan->intervals; i++)
            assert(starts[i] < starts[i + 1]);
        assert(starts[scan->intervals] <= 8 * scan->coded.size);
    }
    free(starts);
    free(bits);
}

static void fuzz_script(odct_bytes file, const odct_frame *frame)
{
    odct_script script;
    if (!odct_script_read(file, frame, &script))
        return;
    uint16_t factors[64];
    for (uint32_t c = 0; c < frame->components; c++)
        odct_script_quantizer(&script, c, factors);
    for (uint32_t i = 0; i < script.count; i++)
        fuzz_scan(file, frame, &script.scans[i]);
    odct_script_clear(&script);
}

/* A number of any order of magnitude from two bytes. Half of them are 0, which means a default. */
static uint32_t take_number(odct_bytes *rest)
{
    if (rest->size < 2)
        return 0;
    rest->size -= 2;
    const uint8_t value = rest->data[rest->size], form = rest->data[rest->size + 1];
    if (form < 128)
        return 0;
    return form < 224 ? value : ((uint32_t)value << form % 32) - value % 2;
}

static odct_options take_options(odct_bytes rest)
{
    odct_options options = ODCT_OPTIONS_INIT;
    options.format = (odct_format)(take_number(&rest) % 10);
    options.resize = (odct_resize)(take_number(&rest) % 5);
    options.filter = (odct_filter)(take_number(&rest) % 5);
    options.no_smooth = take_number(&rest) != 0;
    options.mirror = take_number(&rest) != 0;
    uint32_t *const numbers[] = {&options.width,       &options.height,      &options.shorter_side,
                                 &options.scale_num,   &options.scale_denom, &options.crop_width,
                                 &options.crop_height, &options.crop_x,      &options.crop_y,
                                 &options.pillow};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        *numbers[i] = take_number(&rest);
    return options;
}

static void fuzz_recipe(odct_bytes file, const odct_frame *frame)
{
    const odct_options options = take_options(file);
    odct_recipe recipe;
    if (odct_recipe_make(frame, &options, odct_find_exif(file).orientation, &recipe, NULL))
        return;
    const odct_rect window = recipe.window;
    assert(window.width && (uint64_t)window.left + window.width <= recipe.width);
    assert(window.height && (uint64_t)window.top + window.height <= recipe.height);
    for (const odct_axis *axis = recipe.axis; axis < recipe.axis + 2; axis++)
        assert(axis->count && (uint64_t)axis->first + axis->count <= axis->outputs);
    assert(recipe.shape.size > 0);
    assert((uint64_t)recipe.shape.width * recipe.shape.height <= odct_recipe_peak_pixels(&recipe));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const odct_bytes file = {data, size};
    if (size) {
        fuzz_markers(file);
        fuzz_metadata(file);
    }
    odct_frame frame;
    const odct_status status = odct_read_frame(file, false, &frame, NULL);
    if (status >= ODCT_OK)
        fuzz_recipe(file, &frame);
    if (status == ODCT_OK && !frame.arithmetic &&
        (frame.process == ODCT_PROCESS_PROGRESSIVE || !frame.multi_scan))
        fuzz_script(file, &frame);
    return 0;
}
