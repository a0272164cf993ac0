/* libjpeg-turbo's compressor. Each call into it has its own setjmp(), since rows may arrive from
 * inside a decompressor, which an error here must not unwind. */
#include "jpeg/encode.h"

#include "jpeg/libjpeg.h"
#include "jpeg/segments.h"
#include "util/error.h"
#include "util/numbers.h"

#include <jerror.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

enum { BAND_ROWS = 16, HEADER_ROOM = 4096, USUAL_BLOCK_BYTES = 16 };

/* libjpeg-turbo leaves this type to its memory manager, whose place access_blocks() takes. */
struct jvirt_barray_control {
    odct_block_rows blocks;
    JDIMENSION blocks_high;
    JBLOCKROW rows[MAX_SAMP_FACTOR];
};

struct odct_compressor {
    struct jpeg_compress_struct codec;
    struct jpeg_error_mgr errors;
    struct jpeg_destination_mgr destination;
    jmp_buf escape;
    bool has_failed;
    uint8_t *bytes;
    size_t capacity;
    struct jvirt_barray_control arrays[ODCT_MAX_COMPONENTS];
    jvirt_barray_ptr array_list[ODCT_MAX_COMPONENTS];
};

static void on_error(j_common_ptr codec)
{
    odct_compressor *self = codec->client_data;
    self->has_failed = true;
    longjmp(self->escape, 1);
}

static void ignore_message(j_common_ptr codec, int level)
{
    (void)codec;
    (void)level;
}

static void do_nothing(j_compress_ptr codec)
{
    (void)codec;
}

static void reallocate(odct_compressor *self, size_t used, size_t capacity)
{
    uint8_t *bytes = capacity > used ? realloc(self->bytes, capacity) : NULL;
    if (!bytes) {
        ERREXIT1(&self->codec, JERR_OUT_OF_MEMORY, 0);
        return;
    }
    self->bytes = bytes;
    self->capacity = capacity;
    self->destination.next_output_byte = bytes + used;
    self->destination.free_in_buffer = capacity - used;
}

static boolean grow(j_compress_ptr codec)
{
    odct_compressor *self = codec->client_data;
    reallocate(self, self->capacity, 2 * self->capacity);
    return TRUE;
}

/* JFIF's and Adobe's segments are left to odct_write_metadata(), as on the device. */
static void configure(j_compress_ptr codec, const odct_settings *settings, const odct_frame *frame)
{
    const odct_encoding *encoding = &settings->encoding;
    codec->image_width = frame->width;
    codec->image_height = frame->height;
    jpeg_set_defaults(codec);
    jpeg_set_colorspace(codec,
                        odct_libjpeg_stored_space(frame->colorspace, (int)frame->components));
    codec->write_JFIF_header = codec->write_Adobe_marker = FALSE;
    for (uint32_t c = 0; c < frame->components; c++) {
        const odct_component *component = &frame->component[c];
        JQUANT_TBL **table = &codec->quant_tbl_ptrs[component->quantizer_slot];
        if (!*table)
            *table = jpeg_alloc_quant_table((j_common_ptr)codec);
        memcpy((*table)->quantval, odct_frame_factors(frame, c), sizeof(*table)->quantval);
        codec->comp_info[c].component_id = (int)component->id;
        codec->comp_info[c].quant_tbl_no = (int)component->quantizer_slot;
        codec->comp_info[c].h_samp_factor = (int)component->h;
        codec->comp_info[c].v_samp_factor = (int)component->v;
    }
    codec->dct_method = JDCT_ISLOW;
    codec->optimize_coding = odct_settings_optimize(settings);
    codec->restart_in_rows = (int)encoding->restart_rows;
    codec->restart_interval = encoding->restart_interval;
    if (encoding->progressive)
        jpeg_simple_progression(codec);
}

/* libjpeg-turbo asks for a row of MCUs at a time, and reads only the rows of real blocks. */
static JBLOCKARRAY access_blocks(j_common_ptr codec, jvirt_barray_ptr array, JDIMENSION first,
                                 JDIMENSION count, boolean writable)
{
    (void)codec;
    (void)writable;
    for (JDIMENSION i = 0; i < count && first + i < array->blocks_high; i++)
        array->rows[i] = (JBLOCKROW)array->blocks.first + (first + i) * array->blocks.stride;
    return array->rows;
}

static void start_blocks(odct_compressor *self, const odct_frame *frame,
                         const odct_block_rows *components)
{
    for (uint32_t c = 0; c < frame->components; c++) {
        self->arrays[c].blocks = components[c];
        self->arrays[c].blocks_high = frame->component[c].blocks_high;
        self->array_list[c] = &self->arrays[c];
    }
#if JPEG_LIB_VERSION >= 70
    self->codec.jpeg_width = frame->width;
    self->codec.jpeg_height = frame->height;
    self->codec.min_DCT_h_scaled_size = self->codec.min_DCT_v_scaled_size = DCTSIZE;
#endif
    self->codec.mem->access_virt_barray = access_blocks;
    jpeg_write_coefficients(&self->codec, self->array_list);
}

/* What a file is made of: blocks, or if they are NULL, pixels in a format. */
typedef struct material {
    const odct_block_rows *blocks;
    odct_format format;
} material;

static void start(odct_compressor *self, const odct_settings *settings, const odct_frame *frame,
                  const material *from)
{
    if (setjmp(self->escape))
        return;
    j_compress_ptr codec = &self->codec;
    jpeg_create_compress(codec);
    codec->mem->max_memory_to_use = 0; /* No limit, whatever $JPEGMEM says. */
    codec->dest = &self->destination;
    const bool has_alpha = from->format == ODCT_FORMAT_RGBA || from->format == ODCT_FORMAT_BGRA;
    codec->input_components = (int)frame->components + has_alpha;
    codec->in_color_space = from->blocks ? JCS_UNKNOWN : odct_libjpeg_space(from->format);
    configure(codec, settings, frame);
    const size_t metadata = odct_write_metadata(settings, frame, NULL);
    reallocate(self, 0,
               HEADER_ROOM + metadata + USUAL_BLOCK_BYTES * (size_t)odct_frame_blocks(frame));
    if (from->blocks)
        start_blocks(self, frame, from->blocks);
    else
        jpeg_start_compress(codec, TRUE);
    odct_write_metadata(settings, frame, self->destination.next_output_byte);
    self->destination.next_output_byte += metadata;
    self->destination.free_in_buffer -= metadata;
}

static odct_compressor *create(const odct_settings *settings, const odct_frame *frame,
                               material from)
{
    odct_compressor *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    self->codec.err = jpeg_std_error(&self->errors);
    self->codec.client_data = self;
    self->errors.error_exit = on_error;
    self->errors.emit_message = ignore_message;
    self->destination.init_destination = self->destination.term_destination = do_nothing;
    self->destination.empty_output_buffer = grow;
    start(self, settings, frame, &from);
    return self;
}

odct_compressor *odct_compressor_create(const odct_settings *settings, const odct_frame *frame,
                                        odct_format format)
{
    return create(settings, frame, (material){.format = format});
}

static void write_rows(j_compress_ptr codec, const uint8_t *rows, size_t pitch, uint32_t count)
{
    for (uint32_t done = 0; done < count;) {
        JSAMPROW band[BAND_ROWS];
        const uint32_t size = ODCT_MIN(count - done, BAND_ROWS);
        for (uint32_t i = 0; i < size; i++)
            band[i] = (JSAMPROW)rows + (done + i) * pitch;
        done += jpeg_write_scanlines(codec, band, size);
    }
}

void odct_compressor_take(odct_compressor *self, const uint8_t *rows, size_t pitch, uint32_t count)
{
    if (self->has_failed)
        return;
    if (!setjmp(self->escape))
        write_rows(&self->codec, rows, pitch, count);
}

static void complete(odct_compressor *self)
{
    if (!setjmp(self->escape))
        jpeg_finish_compress(&self->codec);
}

odct_status odct_compressor_finish(odct_compressor *self, uint8_t **bytes, size_t *size,
                                   odct_error *error)
{
    if (!self->has_failed)
        complete(self);
    if (self->has_failed && self->errors.msg_code == JERR_OUT_OF_MEMORY)
        return ODCT_NO_MEMORY(error);
    if (self->has_failed) {
        char text[JMSG_LENGTH_MAX];
        self->errors.format_message((j_common_ptr)&self->codec, text);
        return ODCT_FAIL(error, ODCT_ERR_UNSUPPORTED, "libjpeg-turbo cannot encode it: %s", text);
    }
    *size = self->capacity - self->destination.free_in_buffer;
    uint8_t *smaller = realloc(self->bytes, *size);
    *bytes = smaller ? smaller : self->bytes;
    self->bytes = NULL;
    return ODCT_OK;
}

void odct_compressor_destroy(odct_compressor *self)
{
    if (!self)
        return;
    jpeg_destroy_compress(&self->codec);
    free(self->bytes);
    free(self);
}

/* Whether every term is from -1023 to 1023, so that the standard tables have a code for it. */
static bool has_usual_range(const odct_frame *frame, const odct_block_rows *components)
{
    uint16_t outside[8] = {0};
    for (uint32_t c = 0; c < frame->components; c++) {
        for (size_t y = 0; y < frame->component[c].blocks_high; y++) {
            const int16_t *terms = components[c].first + 64 * y * components[c].stride;
            for (size_t i = 0; i < 64 * (size_t)frame->component[c].blocks_wide; i += 8)
                for (size_t k = 0; k < 8; k++)
                    outside[k] |= (uint16_t)(1023 + terms[i + k]) | (uint16_t)(1023 - terms[i + k]);
        }
    }
    for (size_t k = 0; k < 8; k++)
        if (outside[k] >= 2048)
            return false;
    return true;
}

static odct_status compress_blocks(const odct_settings *settings, const odct_frame *frame,
                                   const odct_block_rows *components, uint8_t **bytes, size_t *size,
                                   odct_error *error)
{
    odct_compressor *self = create(settings, frame, (material){.blocks = components});
    const odct_status status =
        self ? odct_compressor_finish(self, bytes, size, error) : ODCT_NO_MEMORY(error);
    odct_compressor_destroy(self);
    return status;
}

odct_status odct_compress_blocks(const odct_settings *settings, const odct_frame *frame,
                                 const odct_block_rows *components, uint8_t **bytes, size_t *size,
                                 odct_error *error)
{
    /* Only while it optimises does libjpeg-turbo notice a term that has no code. Otherwise it would
     * write a damaged file, so it first has to pass such blocks in an optimised one. */
    if (!odct_settings_optimize(settings) && !has_usual_range(frame, components)) {
        odct_settings checking = *settings;
        checking.encoding.optimize = 1;
        uint8_t *trial = NULL;
        const odct_status status =
            compress_blocks(&checking, frame, components, &trial, size, error);
        free(trial);
        if (status != ODCT_OK)
            return status;
    }
    return compress_blocks(settings, frame, components, bytes, size, error);
}
