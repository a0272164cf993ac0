/* Checking and copying an odct_encoding. */
#include "jpeg/settings.h"

#include "jpeg/segments.h"
#include "kernels/quality.h"
#include "util/error.h"
#include "util/numbers.h"
#include "util/sized.h"

#include <stdlib.h>
#include <string.h>

enum { DEFAULT_QUALITY = 90, MAX_WORD = 65535 };

/* With a larger factor, libjpeg-turbo's divisor overflows. */
enum { MAX_FACTOR = 8191 };

/* This holds whatever a JPEG file can. */
enum { MAX_PNG_ATTACHMENT = 16 << 20 };

static odct_status check_quantizers(const odct_encoding *encoding, odct_error *error)
{
    if (encoding->quality > 100)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "quality %u must be from 1 to 100",
                         encoding->quality);
    if (!encoding->quantizers != !encoding->quantizer_count ||
        encoding->quantizer_count > ODCT_MAX_COMPONENTS)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "give `quantizers` together with a `quantizer_count` from 1 to 4");
    if (encoding->quantizers && encoding->quality)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "give either a quality or quantizers, not both");
    if (encoding->quantizers && encoding->max_bytes)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "max_bytes chooses a quality, so it cannot go with quantizers");
    for (uint32_t i = 0; i < 64 * encoding->quantizer_count; i++)
        if (encoding->quantizers[i] < 1 || encoding->quantizers[i] > MAX_FACTOR)
            return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                             "factor %u of quantizer %u is %u, but must be from 1 to %d", i % 64,
                             i / 64, encoding->quantizers[i], MAX_FACTOR);
    return ODCT_OK;
}

static odct_status check_numbers(const odct_encoding *encoding, odct_error *error)
{
    if ((unsigned)encoding->subsampling > ODCT_SUBSAMPLING_411)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "unknown subsampling %d: odct_subsampling goes from 0 to %d",
                         (int)encoding->subsampling, ODCT_SUBSAMPLING_411);
    if ((encoding->restart_rows && encoding->restart_interval) ||
        (encoding->restart_rows | encoding->restart_interval) > MAX_WORD)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "restarts every %u rows and %u MCUs: give only one, of at most %d",
                         encoding->restart_rows, encoding->restart_interval, MAX_WORD);
    if (encoding->keep != ODCT_KEEP_NONE &&
        encoding->keep & ~(uint64_t)(ODCT_KEEP_ALL | ODCT_KEEP_COPYRIGHT))
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "`keep` has a bit that is not in odct_keep, or ODCT_KEEP_NONE and a kind");
    if (encoding->density_unit > 2 || (encoding->x_density | encoding->y_density) > MAX_WORD ||
        !encoding->x_density != !encoding->y_density ||
        (encoding->density_unit && !encoding->x_density))
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "density %ux%u in unit %u: both must be from 1 to %d, and the unit at "
                         "most 2",
                         encoding->x_density, encoding->y_density, encoding->density_unit,
                         MAX_WORD);
    return ODCT_OK;
}

static odct_status check_type(const odct_encoding *encoding, odct_error *error)
{
    if ((unsigned)encoding->type > ODCT_FILE_PNG)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "unknown type %d: odct_file_type goes from 0 to %d", (int)encoding->type,
                         ODCT_FILE_PNG);
    if (encoding->type == ODCT_FILE_JPEG)
        return encoding->png_level
                   ? ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "a JPEG file takes no png_level")
                   : ODCT_OK;
    if (encoding->png_level < ODCT_PNG_STORED || encoding->png_level > 9)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "png_level %d must be from 1 to 9, or ODCT_PNG_STORED",
                         encoding->png_level);
    if (encoding->quality || encoding->quantizers || encoding->subsampling ||
        encoding->restart_rows || encoding->restart_interval || encoding->optimize ||
        encoding->progressive || encoding->max_bytes || encoding->iptc_size)
        return ODCT_FAIL(
            error, ODCT_ERR_ARGUMENT,
            "a PNG file takes no quality, quantizers, subsampling, restarts, optimize, "
            "progressive, max_bytes or iptc");
    return ODCT_OK;
}

/* One kind of metadata in an odct_encoding. */
typedef struct attachment {
    const char *name;
    const void *data;
    size_t size, limit;
} attachment;

static odct_status check_attachment(attachment each, odct_file_type type, odct_error *error)
{
    const bool is_png = type == ODCT_FILE_PNG;
    const size_t limit = is_png ? MAX_PNG_ATTACHMENT : each.limit;
    if (each.size && !each.data)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "the %s has a size but no data", each.name);
    if (each.size > limit)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "the %s has %zu bytes, but a %s file has room for %zu", each.name,
                         each.size, is_png ? "PNG" : "JPEG", limit);
    return ODCT_OK;
}

void odct_quality_quantizers(uint32_t quality, uint16_t quantizers[2][64])
{
    for (uint32_t slot = 0; slot < 2; slot++)
        for (uint32_t k = 0; k < 64; k++)
            quantizers[slot][k] = (uint16_t)odct_quality_factor(quality, slot, k);
}

odct_status odct_settings_create(const odct_encoding *theirs, odct_settings **result,
                                 odct_error *error)
{
    odct_encoding ours;
    odct_status status = odct_sized_read(&ours, sizeof ours, theirs, "odct_encoding", error);
    if (status == ODCT_OK)
        status = check_type(&ours, error);
    if (status == ODCT_OK)
        status = check_quantizers(&ours, error);
    if (status == ODCT_OK)
        status = check_numbers(&ours, error);
    if (ours.exif && status == ODCT_OK && ours.exif_size >= sizeof ODCT_EXIF_LABEL &&
        !memcmp(ours.exif, ODCT_EXIF_LABEL, sizeof ODCT_EXIF_LABEL)) {
        ours.exif = (const uint8_t *)ours.exif + sizeof ODCT_EXIF_LABEL;
        ours.exif_size -= sizeof ODCT_EXIF_LABEL;
    }
    const attachment all[] = {
        {"ICC profile", ours.icc, ours.icc_size, ODCT_MAX_ICC},
        {"EXIF block", ours.exif, ours.exif_size, ODCT_MAX_EXIF},
        {"XMP packet", ours.xmp, ours.xmp_size, ODCT_MAX_SEGMENT - sizeof ODCT_XMP_LABEL},
        {"IPTC block", ours.iptc, ours.iptc_size, ODCT_MAX_IPTC},
        {"comment", ours.comment, ours.comment_size, ODCT_MAX_SEGMENT},
    };
    for (size_t i = 0; i < ODCT_COUNT(all) && status == ODCT_OK; i++)
        status = check_attachment(all[i], ours.type, error);
    if (status != ODCT_OK)
        return status;

    ours.struct_size = sizeof ours;
    if (ours.max_bytes && !ours.quality)
        ours.quality = 100;
    odct_settings settings = {.encoding = ours};
    if (ours.quantizers)
        memcpy(settings.quantizers, ours.quantizers,
               ours.quantizer_count * sizeof *settings.quantizers);
    else
        odct_quality_quantizers(ours.quality ? ours.quality : DEFAULT_QUALITY, settings.quantizers);
    *result = odct_settings_copy(&settings);
    return *result ? ODCT_OK : ODCT_NO_MEMORY(error);
}

static const void *copy_block(uint8_t **next, const void *block, size_t size)
{
    const void *copy = size ? memcpy(*next, block, size) : NULL;
    *next += size;
    return copy;
}

odct_settings *odct_settings_copy(const odct_settings *settings)
{
    const odct_encoding *from = &settings->encoding;
    const odct_bytes extension = settings->extended_xmp.packet;
    odct_settings *copy = malloc(sizeof *copy + from->icc_size + from->exif_size + from->xmp_size +
                                 from->iptc_size + from->comment_size + extension.size);
    if (!copy)
        return NULL;
    *copy = *settings;
    odct_encoding *to = &copy->encoding;
    uint8_t *next = copy->metadata;
    to->quantizers = from->quantizers ? (const uint16_t *)copy->quantizers : NULL;
    to->icc = copy_block(&next, from->icc, from->icc_size);
    to->exif = copy_block(&next, from->exif, from->exif_size);
    to->xmp = copy_block(&next, from->xmp, from->xmp_size);
    to->iptc = copy_block(&next, from->iptc, from->iptc_size);
    to->comment = copy_block(&next, from->comment, from->comment_size);
    copy->extended_xmp.packet.data = copy_block(&next, extension.data, extension.size);
    return copy;
}

odct_status odct_check_file_sides(uint32_t width, uint32_t height, odct_error *error)
{
    if (width - 1 >= ODCT_MAX_FILE_SIDE || height - 1 >= ODCT_MAX_FILE_SIDE)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "size %ux%u: each side must be from 1 to %d, as in a JPEG file", width,
                         height, ODCT_MAX_FILE_SIDE);
    return ODCT_OK;
}

uint32_t odct_component_id(odct_colorspace space, uint32_t component)
{
    if (space == ODCT_COLORSPACE_RGB || space == ODCT_COLORSPACE_CMYK)
        return (uint32_t)(space == ODCT_COLORSPACE_RGB ? "RGB" : "CMYK")[component];
    return component + (space != ODCT_COLORSPACE_UNKNOWN);
}

void odct_settings_apply(const odct_settings *settings, odct_frame *frame)
{
    const odct_encoding *encoding = &settings->encoding;
    frame->process = encoding->progressive ? ODCT_PROCESS_PROGRESSIVE : ODCT_PROCESS_BASELINE;
    frame->multi_scan = encoding->progressive;
    frame->density_unit = encoding->density_unit;
    frame->x_density = encoding->x_density;
    frame->y_density = encoding->y_density;
}

odct_frame odct_settings_frame(const odct_settings *settings, const odct_shape *shape)
{
    static const uint8_t factors[][2] = {
        [ODCT_SUBSAMPLING_444] = {1, 1}, [ODCT_SUBSAMPLING_422] = {2, 1},
        [ODCT_SUBSAMPLING_420] = {2, 2}, [ODCT_SUBSAMPLING_440] = {1, 2},
        [ODCT_SUBSAMPLING_411] = {4, 1},
    };
    const odct_encoding *encoding = &settings->encoding;
    const bool is_gray = shape->format == ODCT_FORMAT_GRAY;
    const bool is_cmyk = shape->format == ODCT_FORMAT_CMYK, is_ycc = !is_gray && !is_cmyk;
    odct_frame frame = {
        .width = shape->width,
        .height = shape->height,
        .precision = 8,
        .components = is_ycc    ? 3
                      : is_gray ? 1
                                : 4,
        .colorspace = is_ycc    ? ODCT_COLORSPACE_YCBCR
                      : is_gray ? ODCT_COLORSPACE_GRAY
                                : ODCT_COLORSPACE_CMYK,
        .quantizers = (const uint16_t *)settings->quantizers,
    };
    const uint32_t last_slot = encoding->quantizers ? encoding->quantizer_count - 1 : is_ycc;
    for (uint32_t c = 0; c < frame.components; c++)
        frame.component[c] = (odct_component){.id = odct_component_id(frame.colorspace, c),
                                              .h = 1,
                                              .v = 1,
                                              .quantizer_slot = ODCT_MIN(c, last_slot)};
    const odct_subsampling usual = is_ycc ? ODCT_SUBSAMPLING_420 : ODCT_SUBSAMPLING_444;
    const uint8_t *first = factors[encoding->subsampling ? encoding->subsampling : usual];
    frame.component[0].h = first[0];
    frame.component[0].v = first[1];
    odct_frame_measure(&frame);
    odct_settings_apply(settings, &frame);
    return frame;
}

uint32_t odct_settings_interval(const odct_settings *settings, uint32_t mcus_wide)
{
    const odct_encoding *encoding = &settings->encoding;
    return encoding->restart_rows ? ODCT_MIN(encoding->restart_rows * mcus_wide, MAX_WORD)
                                  : encoding->restart_interval;
}
