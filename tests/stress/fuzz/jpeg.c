/* The fuzz target for a JPEG file: its markers, header, metadata, trailer, scan script and plan. */
#include "targets.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "jpeg/carry.h"
#include "jpeg/edit.h"
#include "jpeg/preserve.h"
#include "jpeg/script.h"
#include "jpeg/slabs.h"
#include "plan/plan.h"
#include "util/numbers.h"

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
    for (size_t start = 0, length = 0; odct_next_image(file.data, file.size, &start, &length);)
        assert(length > 2 && lies_within(file, file.data + start, length));
}

static void fuzz_metadata(odct_bytes file, odct_exif exif)
{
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
    assert(odct_is_lossless(frame) || (scan->first <= scan->last && scan->last < 64));
    assert(scan->intervals > 0 && scan->slots <= ODCT_MAX_MCU_BLOCKS);
    uint32_t member[ODCT_MAX_MCU_BLOCKS];
    odct_scan_slots(frame, scan, member);
    for (uint32_t slot = 0; slot < scan->slots; slot++)
        assert(member[slot] < scan->components);
    assert((uint64_t)scan->intervals * scan->interval_blocks >= scan->blocks);
}

static void fuzz_script(const odct_header *header)
{
    const odct_frame *frame = &header->frame;
    odct_slab slabs[3];
    for (size_t i = 0, count = odct_cut_slabs(header, slabs, 3); i < count; i++)
        assert(count <= 3 && slabs[i].first < slabs[i].after &&
               slabs[i].bottom <= frame->mcus_high);
    const odct_status has_tables = odct_header_check_tables(header, NULL);
    odct_script script = {0};
    if (!odct_script_read(header, &script))
        return;
    assert(has_tables == ODCT_OK);
    uint16_t factors[64];
    for (uint32_t c = 0; c < frame->components && !odct_is_lossless(frame); c++)
        odct_quantizer_factors(script.quantizer[c], factors);
    for (uint32_t i = 0; i < script.count; i++)
        fuzz_scan(header->file, frame, &script.scans[i]);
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

/* No lookup is made, since its table would be a wild pointer. */
static odct_step take_step(odct_bytes *rest)
{
    uint32_t values[sizeof(odct_step){0}.as / sizeof(uint32_t)];
    const uint32_t kind = take_number(rest) % 32;
    odct_step step = {.kind = kind && kind != ODCT_STEP_LOOKUP ? (odct_step_kind)kind
                                                               : ODCT_STEP_ORIENT};
    for (size_t i = 0; i < ODCT_COUNT(values); i++)
        values[i] = take_number(rest);
    memcpy(&step.as, values, sizeof values);
    return step;
}

static odct_options take_options(odct_bytes rest, odct_step *steps, size_t room)
{
    odct_options options = ODCT_OPTIONS_INIT;
    options.format = (odct_format)(take_number(&rest) % 14);
    options.resize = (odct_resize)(take_number(&rest) % 8);
    options.filter = (odct_filter)(take_number(&rest) % 5);
    options.no_smooth = take_number(&rest) != 0;
    options.mirror = take_number(&rest) != 0;
    uint32_t *const numbers[] = {&options.width,       &options.height,      &options.shorter_side,
                                 &options.scale_num,   &options.scale_denom, &options.crop_width,
                                 &options.crop_height, &options.crop_x,      &options.crop_y,
                                 &options.pillow};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        *numbers[i] = take_number(&rest);
    options.deep = take_number(&rest) % 2 == 0;
    options.srgb = take_number(&rest) % 4 == 1;
    options.steps = steps;
    options.step_count = take_number(&rest) % (room + 1);
    for (size_t i = 0; i < options.step_count; i++)
        steps[i] = take_step(&rest);
    return options;
}

/* Each operation takes what the one before it makes. */
static void fuzz_operations(const odct_plan *plan)
{
    const odct_rect region = plan->region;
    assert(region.width && (uint64_t)region.left + region.width <= plan->planes.width);
    assert(region.height && (uint64_t)region.top + region.height <= plan->planes.height);
    odct_form form = plan->form;
    for (uint32_t i = 0; i < plan->operation_count; i++) {
        const odct_operation *operation = &odct_plan_operations(plan)[i];
        assert(!memcmp(&operation->in, &form, sizeof form));
        form = operation->out;
        assert(form.width && form.height);
        if (operation->type != &odct_resample_type)
            continue;
        const odct_axis *axis = &operation->resample.axis;
        assert(axis->count && (uint64_t)axis->first + axis->count <= axis->outputs);
        assert(odct_axis_needs(axis).count ==
               (operation->resample.vertical ? operation->in.height : operation->in.width));
    }
    assert(form.width == plan->shape.width && form.height == plan->shape.height);
}

/* What an editor has written is sound, so that editing it again changes nothing. */
static void fuzz_carrying(const odct_header *header, const odct_geometry *geometry,
                          const odct_shape *shape, uint64_t keep)
{
    odct_encoding kept = {.struct_size = sizeof kept, .keep = keep};
    const odct_change change = odct_change_of(&header->frame, shape, geometry);
    const odct_settings asked = {.encoding = kept};
    void *memory;
    odct_settings *settings;
    const bool is_carried = odct_carry_metadata(header, &change, &kept, &memory);
    const bool has_settings =
        odct_carry_settings(header, (odct_bytes){0}, &change, &asked, &settings);
    assert(is_carried && has_settings);
    free(settings);

    const odct_bytes exif = {kept.exif, kept.exif_size};
    const odct_edit nothing = {.keep = ODCT_KEEP_ALL,
                               .change.orientation = odct_exif_read(exif).orientation};
    uint8_t *again = calloc(odct_exif_room(exif.size) + kept.xmp_size, 1);
    assert(again);
    if (exif.size) {
        const size_t size = odct_edit_exif(exif, &nothing, again);
        assert(size == exif.size && !memcmp(again, exif.data, size));
        assert(geometry->orientation != 1 || nothing.change.orientation == 1);
    }
    const size_t size = odct_edit_xmp((odct_bytes){kept.xmp, kept.xmp_size}, &nothing, NULL, again);
    assert(size <= kept.xmp_size && !size == !kept.xmp_size);
    free(again);
    free(memory);
}

/* It stands in for a transform of a further image, and makes it one byte longer. */
static odct_status recode(void *context, const odct_header *image, const odct_recoding *recoding,
                          uint8_t **file, size_t *size, odct_error *error)
{
    (void)context, (void)error;
    const odct_rect region = recoding->region;
    const bool transposes = recoding->turn >= ODCT_TURN_TRANSPOSE;
    const uint32_t width = image->frame.width, height = image->frame.height;
    assert(region.width && (uint64_t)region.left + region.width <= (transposes ? height : width));
    assert(region.height && (uint64_t)region.top + region.height <= (transposes ? width : height));
    *size = image->file.size + 1;
    *file = malloc(*size);
    assert(*file);
    memcpy(*file + 1, image->file.data, image->file.size);
    memcpy(*file, image->file.data, 2);
    (*file)[2] = 0xFF;
    return ODCT_OK;
}

static void fuzz_preserving(const odct_header *header, const odct_shape *shape,
                            const odct_geometry *geometry, uint64_t keep)
{
    odct_change change = odct_change_of(&header->frame, shape, geometry);
    change.old_orientation = header->exif.orientation;
    memcpy(change.matrix, geometry->matrix, sizeof change.matrix);
    odct_preserved preserved;
    odct_buffer file = {0};
    const odct_preserving asked = {.keep = keep, .recode = recode};
    const odct_status status = odct_preserve(header, &change, &asked, &preserved, NULL);
    const bool copies = keep == ODCT_KEEP_ALL && !geometry->changes;
    assert(status == ODCT_OK || (status == ODCT_ERR_UNSUPPORTED && !copies));
    if (status == ODCT_OK)
        odct_preserved_join(&preserved, header->file, &file);
    assert(!copies || file.size <= header->file.size);
    free(file.data);
    odct_preserved_clear(&preserved);
}

/* A file is coded again, turned, and cut to its right half, with all and with some metadata. */
static void fuzz_transforms(const odct_header *header)
{
    const uint32_t width = header->frame.width, height = header->frame.height, left = width / 2;
    const uint32_t orientation = header->exif.orientation;
    const struct {
        odct_shape shape;
        odct_geometry geometry;
    } outputs[] = {
        {{.width = width, .height = height}, {{1, 0, 0, 0, 1, 0}, orientation, 0}},
        {{.width = height, .height = width}, {{0, -1, height, 1, 0, 0}, 1, ODCT_CHANGE_TURN}},
        {{.width = width - left, .height = height},
         {{1, 0, -(double)left, 0, 1, 0}, orientation, ODCT_CHANGE_CROP | ODCT_CHANGE_COLORS}}};
    for (size_t i = 0; i < ODCT_COUNT(outputs); i++) {
        fuzz_preserving(header, &outputs[i].shape, &outputs[i].geometry, ODCT_KEEP_ALL);
        fuzz_preserving(header, &outputs[i].shape, &outputs[i].geometry,
                        ~header->file.size & (ODCT_KEEP_ALL | ODCT_KEEP_COPYRIGHT));
    }
}

static void fuzz_plan(const odct_header *header)
{
    odct_step steps[4];
    const odct_options options = take_options(header->file, steps, ODCT_COUNT(steps));
    const odct_geometry turned = {{0, 1, 0, 1, 0, 0}, 1, ODCT_CHANGE_TURN};
    const odct_shape shape = {.width = 3, .height = 70000};
    fuzz_carrying(header, &turned, &shape, header->file.size & ODCT_KEEP_ALL);
    fuzz_carrying(header, &turned, &shape, ODCT_KEEP_COPYRIGHT);
    odct_plan plan;
    if (odct_plan_make(odct_file_subject(header), &options, &plan, NULL))
        return;
    fuzz_carrying(header, &plan.geometry, &plan.shape, ODCT_KEEP_ALL);
    if (plan.start == ODCT_START_COLOR)
        fuzz_operations(&plan);
    odct_plan_clear(&plan);
    for (uint32_t c = 0; c < plan.planes.count; c++) {
        const odct_rect blocks = plan.planes.sampling[c].blocks;
        assert(blocks.width &&
               blocks.left + blocks.width <= header->frame.component[c].blocks_wide);
        assert(blocks.height &&
               blocks.top + blocks.height <= header->frame.component[c].blocks_high);
    }
    assert(plan.shape.size > 0);
    assert((uint64_t)plan.shape.width * plan.shape.height <= plan.peak_pixels);
}

/* libjpeg-turbo does not tell `process` and `predictor`, so those are taken from ours. */
static bool frames_agree(const odct_frame *a, const odct_frame *b)
{
    return memcmp(a, b, offsetof(odct_frame, process)) == 0 && a->arithmetic == b->arithmetic &&
           a->multi_scan == b->multi_scan && a->restart_interval == b->restart_interval &&
           a->density_unit == b->density_unit && a->x_density == b->x_density &&
           a->y_density == b->y_density;
}

/* Our parser must say what libjpeg-turbo says, except that it tells other formats by name, and
 * takes or refuses some features whichever release is linked. */
static odct_status fuzz_header(odct_bytes file, bool strict, odct_header *header)
{
    odct_error ours, theirs;
    const odct_status status = odct_header_read(file, NULL, strict, header, &ours);
    if (!file.size || status == ODCT_ERR_UNSUPPORTED ||
        (status == ODCT_OK && !odct_libjpeg_knows(&header->frame)))
        return status;
    odct_frame frame = {.process = header->frame.process, .predictor = header->frame.predictor};
    const odct_status expected = odct_frame_ask_libjpeg(file, NULL, strict, &frame, &theirs);
    if (status == ODCT_ERR_NOT_JPEG) {
        assert(expected < ODCT_OK);
        return status;
    }
    assert(status == expected);
    assert(status == ODCT_OK || strcmp(ours.message, theirs.message) == 0);
    assert(status < ODCT_OK || frames_agree(&header->frame, &frame));
    return status;
}

void fuzz_jpeg(const uint8_t *data, size_t size)
{
    const odct_bytes file = {data, size};
    odct_header header;
    fuzz_header(file, true, &header);
    const odct_status status = fuzz_header(file, false, &header);
    if (size) {
        fuzz_markers(file);
        fuzz_metadata(file, header.exif);
    }
    if (status >= ODCT_OK) {
        fuzz_plan(&header);
        fuzz_transforms(&header);
    }
    const odct_frame *frame = &header.frame;
    if (status == ODCT_OK && !frame->arithmetic &&
        (frame->process == ODCT_PROCESS_PROGRESSIVE || !frame->multi_scan ||
         !odct_is_8_bit_dct(frame)))
        fuzz_script(&header);
}
