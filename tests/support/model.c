/* Decoding a 12-bit or lossless file with the C references. */
#include "tests/support/model.h"

#include "tests/references/references.h"
#include "tests/support/craft.h"
#include "tests/support/rig.h"
#include "tools/diagnostics/reference_steps.h"

/* The coding of blocks does not depend on the precision, so any libjpeg-turbo can read them. */
static void transform_plane(const odct_header *header, uint32_t c, uint32_t size, uint16_t *plane)
{
    const image_file copy = {
        memcpy(filled_memory(header->file.size), header->file.data, header->file.size),
        header->file.size};
    odct_bytes rest = {copy.data, copy.size};
    odct_marker marker;
    while (odct_next_header_marker(&rest, &marker))
        if (marker.code >= MARKER_SOF0 && marker.code < MARKER_SOF3)
            copy.data[marker.body.data - copy.data] = 8;
    const component_blocks from = read_blocks(copy, c);
    const size_t row_length = (size_t)from.wide * size;
    for (size_t i = 0; i < (size_t)from.wide * from.high; i++)
        deep_idct_reference(from.terms + 64 * i, from.quantizer, size,
                            plane + (i / from.wide * row_length + i % from.wide) * size,
                            row_length);
    free(from.terms);
    free(copy.data);
}

/* Gives the colour C reference its planes, all of 16-bit samples, in an arena that has room for its
 * pixels at the start. */
static uint8_t *make_planes(const rig_file *file, const odct_plan *plan, odct_coloring *job)
{
    const odct_frame *frame = &file->header.frame;
    uint32_t end = (uint32_t)(job->to.y_step * job->height);
    for (uint32_t c = 0; c < frame->components; c++) {
        const odct_sampling *from = &plan->planes.sampling[c];
        const uint32_t pitch = 2 * frame->component[c].blocks_wide * from->idct_size;
        job->from[c] = (odct_samples){
            end, pitch, from->width, from->height, from->upsampling, from->x_ratio, from->y_ratio};
        end += pitch * frame->component[c].blocks_high * from->idct_size;
    }
    uint8_t *arena = filled_memory(end);
    uint16_t *planes[ODCT_MAX_COMPONENTS] = {0};
    for (uint32_t c = 0; c < plan->planes.count; c++) {
        planes[c] = (uint16_t *)(arena + job->from[c].origin);
        if (!odct_is_lossless(frame))
            transform_plane(&file->header, c, plan->planes.sampling[c].idct_size, planes[c]);
    }
    if (odct_is_lossless(frame))
        lossless_reference(frame, &file->script, planes);
    return arena;
}

/* The whole image, in the format in which libjpeg-turbo would give it. */
static reference_image decode_whole(const rig_file *file, const odct_options *options)
{
    const odct_frame *frame = &file->header.frame;
    odct_options plain = ODCT_OPTIONS_INIT;
    plain.deep = 1;
    plain.scale_num = options->scale_num;
    plain.scale_denom = options->scale_denom;
    plain.no_smooth = options->no_smooth;
    if (frame->components == 4)
        plain.format = ODCT_FORMAT_CMYK;
    else if (frame->components == 1 || options->format == ODCT_FORMAT_GRAY)
        plain.format = ODCT_FORMAT_GRAY;
    odct_plan plan;
    odct_error error;
    EXPECT_OK(
        odct_plan_make((odct_subject){.frame = frame, .orientation = 1}, &plain, &plan, &error));

    const uint32_t width = plan.shape.width, height = plan.shape.height;
    odct_coloring job = {
        .to = odct_interleaved_surface(0, 2 * width * plan.form.channels, plan.form.channels, 2),
        .width = width,
        .height = height,
        .conversion = plan.conversion,
        .components = plan.planes.count};
    uint8_t *arena = make_planes(file, &plan, &job);
    color_reference(arena, &job, true);
    reference_image image = {.precision = frame->precision};
    ck_assert_int_eq(reference_allocate(&image, plain.format, width, height), 0);
    if (image.shape.bits == 16)
        memcpy(image.pixels, arena, image.shape.size);
    for (size_t i = 0; image.shape.bits == 8 && i < image.shape.size; i++)
        image.pixels[i] = (uint8_t)((const uint16_t *)arena)[i];
    free(arena);
    return image;
}

reference_image model_decode(image_file file, uint32_t orientation, const odct_options *options)
{
    rig_file read;
    rig_read_file(&read, file);
    reference_image image = decode_whole(&read, options);
    odct_script_clear(&read.script);
    reference_finish(&image, options, ODCT_MAX(orientation, 1));
    if (reference_can_read(file.data, file.size)) {
        const odct_request request = request_for(file, options);
        const odct_result result = {
            .status = image.status, .pixels = image.pixels, .shape = image.shape};
        const difference first = reference_check(&request, &result);
        ck_assert_msg(!first.found, "the C references are wrong: %s", first.text);
    }
    return image;
}
