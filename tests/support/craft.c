/* Reading and replacing a file's coefficients, and editing its segments. The files are our own, so
 * libjpeg's standard error handler, which ends the program, will do. */
#include "tests/support/craft.h"

#include "tests/support/fixtures.h"
#include "tools/diagnostics/coder.h"

#include <jpeglib.h>

static jvirt_barray_ptr *open_coefficients(j_decompress_ptr from, image_file file)
{
    jpeg_create_decompress(from);
    jpeg_mem_src(from, file.data, file.size);
    jpeg_read_header(from, TRUE);
    return jpeg_read_coefficients(from);
}

static JBLOCKROW block_row(j_decompress_ptr from, jvirt_barray_ptr array, JDIMENSION y)
{
    return from->mem->access_virt_barray((j_common_ptr)from, array, y, 1, TRUE)[0];
}

component_blocks read_blocks(image_file file, uint32_t component)
{
    struct jpeg_error_mgr errors;
    struct jpeg_decompress_struct from = {.err = jpeg_std_error(&errors)};
    jvirt_barray_ptr array = open_coefficients(&from, file)[component];
    const jpeg_component_info *info = &from.comp_info[component];
    component_blocks blocks = {.wide = info->width_in_blocks, .high = info->height_in_blocks};
    memcpy(blocks.quantizer, info->quant_table->quantval, sizeof blocks.quantizer);
    const size_t row_size = blocks.wide * sizeof(JBLOCK);
    blocks.terms = filled_memory(blocks.high * row_size);
    for (uint32_t y = 0; y < blocks.high; y++)
        memcpy((char *)blocks.terms + y * row_size, block_row(&from, array, y), row_size);
    jpeg_destroy_decompress(&from);
    return blocks;
}

static image_file write_coefficients(j_decompress_ptr from, jvirt_barray_ptr *arrays,
                                     const image_spec *spec)
{
    char *data = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&data, &size);
    ck_assert_ptr_nonnull(stream);
    struct jpeg_compress_struct to = {.err = from->err};
    jpeg_create_compress(&to);
    jpeg_stdio_dest(&to, stream);
    jpeg_copy_critical_parameters(from, &to);
    to.optimize_coding = spec->tables != TABLES_STANDARD;
    to.restart_interval = spec->restart_interval;
    if (from->progressive_mode)
        jpeg_simple_progression(&to);
    jpeg_write_coefficients(&to, arrays);
    jpeg_finish_compress(&to);
    jpeg_destroy_compress(&to);
    ck_assert_int_eq(fclose(stream), 0);
    return (image_file){(uint8_t *)data, size};
}

image_file craft_jpeg(const image_spec *spec, void (*draw)(rng *random, int16_t block[64]))
{
    const image_file model = make_jpeg(spec);
    struct jpeg_error_mgr errors;
    struct jpeg_decompress_struct from = {.err = jpeg_std_error(&errors)};
    jvirt_barray_ptr *arrays = open_coefficients(&from, model);
    rng random = {spec->seed};
    for (int c = 0; c < from.num_components; c++) {
        for (JDIMENSION y = 0; y < from.comp_info[c].height_in_blocks; y++) {
            JBLOCKROW row = block_row(&from, arrays[c], y);
            for (JDIMENSION x = 0; x < from.comp_info[c].width_in_blocks; x++)
                draw(&random, memset(row[x], 0, sizeof(JBLOCK)));
        }
    }
    const image_file file = write_coefficients(&from, arrays, spec);
    jpeg_destroy_decompress(&from);
    free(model.data);
    return file;
}

static void code_differences(coder *out, const image_spec *spec)
{
    rng random = {spec->seed};
    const uint32_t interval = spec->restart_interval;
    for (uint32_t y = 0; y < spec->height; y++) {
        if (y && interval && y % interval == 0)
            coder_align(out, MARKER_RST0 + (int)((y / interval - 1) % 8));
        for (uint32_t x = 0; x < spec->width; x++) {
            const bool is_flat = spec->content == CONTENT_FLAT;
            const int size = is_flat ? 4 : (int)rng_between(&random, 0, 16);
            coder_symbol(out, 0, size);
            coder_bits(out, is_flat ? 0 : rng_between(&random, 0, (1u << size % 16) - 1),
                       size % 16);
        }
    }
    coder_align(out, MARKER_EOI);
}

image_file craft_lossless(const image_spec *spec)
{
    char *data = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&data, &size);
    ck_assert_ptr_nonnull(stream);
    write_word(stream, 0xFF00 | MARKER_SOI);
    write_segment(stream, MARKER_SOF3, 9);
    fputc((int)spec->precision, stream);
    write_word(stream, spec->height);
    write_word(stream, spec->width);
    fwrite((uint8_t[]){1, 1, (uint8_t)(0x10 | ODCT_MAX(spec->v_sampling[0], 1)), 0}, 1, 4, stream);
    write_segment(stream, MARKER_DRI, 2);
    write_word(stream, spec->restart_interval * spec->width);
    coder out = {0};
    code_differences(&out, spec);
    coder_write_tables(&out, stream);
    write_segment(stream, MARKER_SOS, 6);
    fwrite((uint8_t[]){1, 1, 0, (uint8_t)spec->predictor, 0, (uint8_t)spec->point_transform}, 1, 6,
           stream);
    code_differences(&out, spec);
    ck_assert_int_eq(fclose(stream), 0);
    return (image_file){(uint8_t *)data, size};
}

size_t find_marker(image_file file, uint8_t code, unsigned skip)
{
    for (size_t i = 0; i + 1 < file.size; i++)
        if (file.data[i] == 0xFF && file.data[i + 1] == code && skip-- == 0)
            return i;
    ck_abort_msg("the file has too few markers FF %02X", code);
}

void insert_bytes(image_file *file, size_t offset, const void *bytes, size_t size)
{
    uint8_t *data = filled_memory(file->size + size);
    memcpy(data, file->data, offset);
    memcpy(data + offset, bytes, size);
    memcpy(data + offset + size, file->data + offset, file->size - offset);
    free(file->data);
    *file = (image_file){data, file->size + size};
}

void insert_segment(image_file *file, uint8_t code, const void *body, size_t size)
{
    const uint8_t header[] = {0xFF, code, (uint8_t)((size + 2) >> 8), (uint8_t)(size + 2)};
    insert_bytes(file, 2, body, size);
    insert_bytes(file, 2, header, sizeof header);
}
