/* The row pass of an IDCT, with a work-item per row, and then the whole transform.
 *
 * A work-item that loads the block, transforms its row and stores the block again races with the
 * other seven: the last to finish undoes their rows. In kernels/idct.cl each work-item writes only
 * its own row, and the column pass is a second launch, which starts when all rows are done. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <jpeglib.h>

#include "device/idct.h"
#include "sample.h"

/* Only the first column is set. A row with nothing but its first term transforms to a constant. */
static const int16_t block[64] = {
    [0] = -200, [8] = -426, [16] = -245, [24] = -42, [32] = 81, [40] = 84, [48] = 25, [56] = -36,
};

/* Those constants, scaled by 2^3. The library's row pass scales by 2^2, as libjpeg-turbo does. */
static const int expected_rows[8] = {-1600, -3408, -1960, -336, 648, 672, 200, -288};
enum { RESCALE = 2 };

static void run_row_pass(const sample *device, int16_t rows[64])
{
    odct_plane plane = {.blocks = 1, .blocks_wide = 1, .size = 8};
    for (int i = 0; i < 64; i++)
        plane.quantizer[i] = 1;

    /* The library's kernels find everything in one buffer, the arena. Reserving from zero measures
     * it, and reserving again gives the true places. */
    odct_order order;
    odct_booking booking = {.orders = &order};
    odct_reserve_plane(&booking, &plane, ODCT_STAGE_IMPORT);
    const sample_arena arena = sample_arena_for(&booking.layout);
    booking = (odct_booking){.layout = arena.start, .orders = &order};
    odct_reserve_plane(&booking, &plane, ODCT_STAGE_IMPORT);
    odct_order_stage(&order, arena.bytes);
    memcpy(arena.bytes + order.plane.coefficients, block, sizeof block);

    sample_stages stages = sample_stages_open(device);
    const odct_stage_call call = {.stage = ODCT_STAGE_ROWS,
                                  .arena = sample_buffer(device, arena.bytes, arena.size),
                                  .tiles = arena.start.tiles[ODCT_STAGE_ROWS],
                                  .tiles_end = booking.layout.tiles[ODCT_STAGE_ROWS]};
    sample_run_stage(device, &stages, &call);
    sample_read(device, call.arena, order.plane.halfway, rows, sizeof block);

    CHECK(clReleaseMemObject, call.arena);
    sample_stages_close(&stages);
    free(arena.bytes);
}

static void check_row_pass(const sample *device)
{
    int16_t rows[64];
    run_row_pass(device, rows);
    int wrong = 0;
    printf("\nAfter the row pass, scaled by 2^3:\n");
    for (int i = 0; i < 64; i++) {
        printf("%6d%s", rows[i] * RESCALE, i % 8 == 7 ? "\n" : "");
        wrong += rows[i] * RESCALE != expected_rows[i / 8];
    }
    if (wrong)
        sample_fail("%d values of the row pass are wrong", wrong);
}

static void transform_with_octodct(const sample *device, uint8_t samples[64])
{
    odct_decoder_params params = ODCT_DECODER_PARAMS_INIT;
    params.route = ODCT_ROUTE_DEVICE;
    odct_decoder *decoder;
    odct_error error;
    sample_require(odct_decoder_create_cl(&params, device->queue, &decoder, &error), &error);
    sample_require(odct_idct(decoder, NULL, block, 1, samples, &error), &error);
    odct_decoder_destroy(decoder);
}

/* Makes a grey 8x8 file of the block, with a quantiser of ones. libjpeg's own error handler ends
 * the program with a message. */
static void encode_block(unsigned char **file, unsigned long *size)
{
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct encoder = {.err = jpeg_std_error(&errors)};
    jpeg_create_compress(&encoder);
    jpeg_mem_dest(&encoder, file, size);
    encoder.image_width = encoder.image_height = 8;
#if JPEG_LIB_VERSION >= 70
    encoder.jpeg_width = encoder.jpeg_height = 8;
    encoder.min_DCT_h_scaled_size = encoder.min_DCT_v_scaled_size = 8;
#endif
    encoder.input_components = 1;
    encoder.in_color_space = JCS_GRAYSCALE;
    jpeg_set_defaults(&encoder);
    jpeg_set_quality(&encoder, 100, TRUE);

    j_common_ptr common = (j_common_ptr)&encoder;
    jvirt_barray_ptr plane = encoder.mem->request_virt_barray(common, JPOOL_IMAGE, TRUE, 1, 1, 1);
    jpeg_write_coefficients(&encoder, &plane);
    memcpy(encoder.mem->access_virt_barray(common, plane, 0, 1, TRUE)[0][0], block, sizeof block);
    jpeg_finish_compress(&encoder);
    jpeg_destroy_compress(&encoder);
}

static void transform_with_libjpeg(uint8_t samples[64])
{
    unsigned char *file = NULL;
    unsigned long size = 0;
    encode_block(&file, &size);

    struct jpeg_error_mgr errors;
    struct jpeg_decompress_struct decoder = {.err = jpeg_std_error(&errors)};
    jpeg_create_decompress(&decoder);
    jpeg_mem_src(&decoder, file, size);
    jpeg_read_header(&decoder, TRUE);
    jpeg_start_decompress(&decoder);
    for (JSAMPROW row = samples; row < samples + 64; row += 8)
        jpeg_read_scanlines(&decoder, &row, 1);
    jpeg_destroy_decompress(&decoder);
    free(file);
}

static void print_row(const uint8_t *samples, const char *ending)
{
    for (int x = 0; x < 8; x++)
        printf("%4d", samples[x]);
    fputs(ending, stdout);
}

static void check_both_passes(const sample *device)
{
    uint8_t ours[64], theirs[64];
    transform_with_octodct(device, ours);
    transform_with_libjpeg(theirs);
    printf("\n%-36s%s\n", "After both passes, odct_idct():", "libjpeg-turbo:");
    for (int y = 0; y < 8; y++) {
        print_row(ours + 8 * y, "    ");
        print_row(theirs + 8 * y, "\n");
    }
    if (memcmp(ours, theirs, sizeof ours) != 0)
        sample_fail("the two results differ");
    printf("All 64 samples are identical.\n");
}

int main(void)
{
    sample device = sample_open();
    check_row_pass(&device);
    check_both_passes(&device);
    sample_close(&device);
    return EXIT_SUCCESS;
}
