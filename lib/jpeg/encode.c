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

enum { BAND_ROWS = 16, HEADER_ROOM = 4096 };

struct odct_compressor {
    struct jpeg_compress_struct codec;
    struct jpeg_error_mgr errors;
    struct jpeg_destination_mgr destination;
    jmp_buf escape;
    bool has_failed;
    uint8_t *bytes;
    size_t capacity;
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

static void configure(j_compress_ptr codec, const odct_settings *settings, const odct_shape *shape)
{
    const odct_encoding *encoding = &settings->encoding;
    const odct_frame frame = odct_settings_frame(settings, shape);
    codec->image_width = frame.width;
    codec->image_height = frame.height;
    codec->input_components = shape->planes > 1 ? 3 : (int)shape->channels;
    codec->in_color_space = odct_libjpeg_space(shape->format);
    jpeg_set_defaults(codec);
    for (uint32_t c = 0; c < frame.components; c++) {
        const odct_component *component = &frame.component[c];
        unsigned factors[64];
        for (int k = 0; k < 64; k++)
            factors[k] = settings->quantizers[component->quantizer_slot][k];
        jpeg_add_quant_table(codec, (int)component->quantizer_slot, factors, 100, FALSE);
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
    if (frame.x_density) {
        codec->write_JFIF_header = TRUE;
        codec->density_unit = (UINT8)frame.density_unit;
        codec->X_density = (UINT16)frame.x_density;
        codec->Y_density = (UINT16)frame.y_density;
    }
}

static void start(odct_compressor *self, const odct_settings *settings, const odct_shape *shape)
{
    if (setjmp(self->escape))
        return;
    jpeg_create_compress(&self->codec);
    self->codec.mem->max_memory_to_use = 0; /* No limit, whatever $JPEGMEM says. */
    self->codec.dest = &self->destination;
    configure(&self->codec, settings, shape);
    const size_t metadata = odct_write_metadata(settings, NULL);
    reallocate(self, 0, HEADER_ROOM + metadata + shape->size / 8);
    jpeg_start_compress(&self->codec, TRUE);
    odct_write_metadata(settings, self->destination.next_output_byte);
    self->destination.next_output_byte += metadata;
    self->destination.free_in_buffer -= metadata;
}

odct_compressor *odct_compressor_create(const odct_settings *settings, const odct_shape *shape)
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
    start(self, settings, shape);
    return self;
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
