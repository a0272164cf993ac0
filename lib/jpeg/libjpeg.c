/* Running libjpeg-turbo so that its errors and warnings become statuses. */
#include "jpeg/libjpeg.h"

#include "jpeg/container.h"
#include "util/error.h"

#include <jerror.h>
#include <setjmp.h>

typedef struct reporter {
    struct jpeg_error_mgr base;
    jmp_buf escape;
    odct_on_warning on_warning;
    bool truncated, in_tables;
    odct_status status;
    odct_error *error;
} reporter;

static odct_status classify(const reporter *report)
{
    switch (report->base.msg_code) {
    case JERR_OUT_OF_MEMORY:
        return ODCT_ERR_MEMORY;
    case JERR_BAD_PRECISION:
    case JERR_SOF_UNSUPPORTED:
        return ODCT_ERR_UNSUPPORTED;
    default:
        return report->truncated ? ODCT_ERR_TRUNCATED : ODCT_ERR_CORRUPT;
    }
}

static void record(j_common_ptr codec, odct_status status)
{
    reporter *report = (reporter *)codec->err;
    char text[JMSG_LENGTH_MAX];
    report->base.format_message(codec, text);
    /* libjpeg-turbo carries on past the end, and then blames whatever is missing. */
    const bool hides_cause = status == ODCT_ERR_TRUNCATED && report->base.msg_code != JWRN_JPEG_EOF;
    const char *before = hides_cause ? "the file ends early: " : "";
    report->status = ODCT_FAIL(report->error, status, "%s%s",
                               report->in_tables ? "in the separate tables: " : before, text);
}

static void on_error(j_common_ptr codec)
{
    reporter *report = (reporter *)codec->err;
    record(codec, classify(report));
    longjmp(report->escape, 1);
}

static void on_message(j_common_ptr codec, int level)
{
    reporter *report = (reporter *)codec->err;
    if (level >= 0) /* Only a trace. */
        return;
    report->truncated |= report->base.msg_code == JWRN_JPEG_EOF;
    if (report->on_warning == ODCT_STOP)
        on_error(codec);
    if (report->status == ODCT_OK)
        record(codec, ODCT_WARNING);
}

static struct jpeg_error_mgr *install(reporter *report)
{
    jpeg_std_error(&report->base);
    report->base.error_exit = on_error;
    report->base.emit_message = on_message;
    return &report->base;
}

static void read_tables(reporter *report, j_decompress_ptr decompressor, const odct_container *from)
{
    report->in_tables = true;
    jpeg_mem_src(decompressor, from->tables, from->tables_size);
    if (jpeg_read_header(decompressor, FALSE) != JPEG_HEADER_TABLES_ONLY) {
        report->status = ODCT_FAIL(report->error, ODCT_ERR_CORRUPT,
                                   "in the separate tables: they hold an image");
        longjmp(report->escape, 1);
    }
    report->in_tables = report->truncated = false;
}

/* libjpeg-turbo knows no alpha. Told that four components are CMYK, it passes them through. */
J_COLOR_SPACE odct_libjpeg_stored_space(odct_colorspace stated, int components)
{
    static const J_COLOR_SPACE spaces[] = {
        [ODCT_COLORSPACE_GRAY] = JCS_GRAYSCALE, [ODCT_COLORSPACE_YCBCR] = JCS_YCbCr,
        [ODCT_COLORSPACE_RGB] = JCS_RGB,        [ODCT_COLORSPACE_CMYK] = JCS_CMYK,
        [ODCT_COLORSPACE_YCCK] = JCS_YCCK,      [ODCT_COLORSPACE_UNKNOWN] = JCS_UNKNOWN,
    };
    if (components == 2)
        return JCS_UNKNOWN;
    return stated == ODCT_COLORSPACE_RGB && components == 4 ? JCS_CMYK : spaces[stated];
}

/* It has no variables of its own for longjmp() to spoil. */
static void guard_decompress(reporter *report, j_decompress_ptr decompressor, odct_bytes file,
                             const odct_parsed_container *container,
                             void (*work)(j_decompress_ptr, void *), void *argument)
{
    if (setjmp(report->escape))
        return;
    jpeg_create_decompress(decompressor);
    decompressor->mem->max_memory_to_use = 0; /* No limit, whatever $JPEGMEM says. */
    if (container && container->stated.tables_size)
        read_tables(report, decompressor, &container->stated);
    jpeg_mem_src(decompressor, file.data, file.size);
    jpeg_read_header(decompressor, TRUE);
    if (container && container->stated.has_colorspace)
        decompressor->jpeg_color_space =
            odct_libjpeg_stored_space(container->stated.colorspace, decompressor->num_components);
    work(decompressor, argument);
}

odct_status odct_libjpeg_run(odct_bytes file, const odct_parsed_container *container,
                             odct_on_warning on_warning,
                             void (*work)(j_decompress_ptr decompressor, void *argument),
                             void *argument, odct_error *error)
{
    reporter report = {.on_warning = on_warning, .error = error};
    struct jpeg_decompress_struct decompressor = {.err = install(&report)};
    guard_decompress(&report, &decompressor, file, container, work, argument);
    jpeg_destroy_decompress(&decompressor);
    return report.status;
}

void odct_libjpeg_configure(j_decompress_ptr decompressor, uint32_t scale, bool smooth)
{
    decompressor->scale_num = scale;
    decompressor->scale_denom = 8;
    decompressor->dct_method = JDCT_ISLOW;
    decompressor->do_fancy_upsampling = smooth;
}

JDIMENSION odct_libjpeg_read_rows(j_decompress_ptr decompressor, JSAMPARRAY rows, JDIMENSION count)
{
#if LIBJPEG_TURBO_VERSION_NUMBER >= 3000000
    if (decompressor->data_precision > 12)
        return jpeg16_read_scanlines(decompressor, (J16SAMPARRAY)rows, count);
    if (decompressor->data_precision > 8)
        return jpeg12_read_scanlines(decompressor, (J12SAMPARRAY)rows, count);
#endif
    return jpeg_read_scanlines(decompressor, rows, count);
}

void odct_libjpeg_crop(j_decompress_ptr decompressor, JDIMENSION *left, JDIMENSION *width)
{
#if LIBJPEG_TURBO_VERSION_NUMBER >= 3000000
    if (decompressor->data_precision > 8) {
        jpeg12_crop_scanline(decompressor, left, width);
        return;
    }
#endif
    jpeg_crop_scanline(decompressor, left, width);
}

/* Past the end, it reads an EOI of its own. */
size_t odct_libjpeg_consumed(j_decompress_ptr decompressor, odct_bytes file)
{
    const uintptr_t at = (uintptr_t)decompressor->src->next_input_byte - (uintptr_t)file.data;
    return at < file.size ? at : file.size;
}

J_COLOR_SPACE odct_libjpeg_space(odct_format format)
{
    switch (format) {
    case ODCT_FORMAT_BGR:
        return JCS_EXT_BGR;
    case ODCT_FORMAT_RGBA:
        return JCS_EXT_RGBA;
    case ODCT_FORMAT_BGRA:
        return JCS_EXT_BGRA;
    case ODCT_FORMAT_ARGB:
        return JCS_EXT_ARGB;
    case ODCT_FORMAT_ABGR:
        return JCS_EXT_ABGR;
    case ODCT_FORMAT_GRAY:
        return JCS_GRAYSCALE;
    case ODCT_FORMAT_CMYK:
        return JCS_CMYK;
    case ODCT_FORMAT_TWO_CHANNEL:
        return JCS_UNKNOWN;
    default:
        return JCS_RGB;
    }
}
