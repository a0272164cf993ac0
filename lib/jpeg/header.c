/* Parsing a header in one walk over its markers. That settles every ordinary file. Whatever
 * libjpeg-turbo might warn about or refuse raises a doubt, and then it is asked. */
#include "jpeg/header.h"

#include "jpeg/signature.h"
#include "util/error.h"

enum { JPG = 0xC8, SOF11 = 0xCB, DAC = 0xCC, SOF55 = 0xF7 };

/* libjpeg-turbo's limit. */
enum { MAX_SIDE = 65500 };

typedef struct parser {
    odct_header *header;
    bool has_frame, has_jfif, has_adobe;
    uint32_t adobe_transform, exif_segments;
    const char *unsupported; /* The name of an unsupported feature, which ends the walk. */
    bool has_bad_table, doubt;
} parser;

static bool is_frame_marker(uint32_t code)
{
    return code == SOF55 ||
           ((code & 0xF0) == ODCT_SOF0 && code != ODCT_DHT && code != JPG && code != DAC);
}

/* The same features are refused whichever of them the linked libjpeg-turbo happens to have. The low
 * bits of SOFn are the process and whether it is differential (T.81, table B.1). */
static const char *unsupported_feature(const odct_marker *marker)
{
    if (marker->code == SOF55)
        return "JPEG-LS";
    if (marker->code & 4)
        return "hierarchical coding";
    if (marker->code == SOF11)
        return "lossless arithmetic coding";
    if (odct_big_endian16(marker->body.data + 1) == 0)
        return "a height of zero, to be given by a DNL marker";
    return NULL;
}

static bool has_valid_precision(const odct_frame *frame)
{
    const uint32_t bits = frame->precision;
    return odct_is_lossless(frame) ? bits >= 2 && bits <= 16 : bits == 8 || bits == 12;
}

/* This and the functions below return false to raise a doubt. */
static bool read_components(odct_frame *frame, odct_bytes body)
{
    frame->components = body.data[5];
    if (!frame->components || frame->components > ODCT_MAX_COMPONENTS ||
        body.size != 6 + 3 * frame->components)
        return false;
    for (uint32_t c = 0; c < frame->components; c++) {
        const uint8_t *fields = body.data + 6 + 3 * c;
        const odct_component read = {
            .id = fields[0], .h = fields[1] >> 4, .v = fields[1] & 15, .quantizer_slot = fields[2]};
        if (read.h < 1 || read.h > 4 || read.v < 1 || read.v > 4)
            return false;
        frame->component[c] = read;
    }
    odct_frame_measure(frame);
    return true;
}

static bool read_frame(parser *p, const odct_marker *marker)
{
    const bool is_second = p->has_frame;
    p->has_frame = true;
    if (is_second || marker->body.size < 6)
        return false;
    p->unsupported = unsupported_feature(marker);
    odct_frame *frame = &p->header->frame;
    if (marker->code & 2)
        frame->process = marker->code & 1 ? ODCT_PROCESS_LOSSLESS : ODCT_PROCESS_PROGRESSIVE;
    else
        frame->process = marker->code == ODCT_SOF0 ? ODCT_PROCESS_BASELINE : ODCT_PROCESS_EXTENDED;
    frame->arithmetic = marker->code & 8;
    frame->precision = marker->body.data[0];
    frame->height = odct_big_endian16(marker->body.data + 1);
    frame->width = odct_big_endian16(marker->body.data + 3);
    return read_components(frame, marker->body) && !frame->arithmetic &&
           has_valid_precision(frame) && frame->width && frame->width <= MAX_SIDE &&
           frame->height <= MAX_SIDE;
}

static bool read_application_segment(parser *p, const odct_marker *marker)
{
    odct_header *header = p->header;
    odct_bytes payload;
    if (odct_is_exif(marker, &payload) && !p->exif_segments++)
        header->exif = odct_exif_read(payload);
    if (odct_is_xmp(marker, &payload))
        header->xmp = payload;
    header->has_icc |= odct_is_icc(marker, &payload);
    if (odct_is_labelled(marker, 14, "Adobe", 5, &payload) && payload.size >= 7) {
        p->has_adobe = true;
        p->adobe_transform = payload.data[6];
    }
    if (!odct_is_labelled(marker, 0, "JFIF", 5, &payload) || payload.size < 9)
        return true;
    p->has_jfif = true;
    header->frame.density_unit = payload.data[2];
    header->frame.x_density = odct_big_endian16(payload.data + 3);
    header->frame.y_density = odct_big_endian16(payload.data + 5);
    return payload.data[0] == 1; /* The major version. */
}

static bool read_segment(parser *p, const odct_marker *marker)
{
    const uint32_t code = marker->code;
    if (is_frame_marker(code))
        return read_frame(p, marker);
    if (code == ODCT_DHT || code == ODCT_DQT || code == ODCT_DRI) {
        p->has_bad_table |= !odct_tables_update(&p->header->tables, marker);
        return !p->has_bad_table;
    }
    return (code & 0xF0) == ODCT_APP0 ? read_application_segment(p, marker) : code == ODCT_COM;
}

/* As libjpeg-turbo guesses it. */
static bool guess_colorspace(const parser *p, odct_frame *frame)
{
    const odct_component *c = frame->component;
    const uint32_t transform = p->adobe_transform;
    if (frame->components == 4) {
        frame->colorspace = transform ? ODCT_COLORSPACE_YCCK : ODCT_COLORSPACE_CMYK;
        return transform == 0 || transform == 2;
    }
    if (frame->components != 3) {
        frame->colorspace = frame->components == 1 ? ODCT_COLORSPACE_GRAY : ODCT_COLORSPACE_UNKNOWN;
        return true;
    }
    const bool is_named_rgb = c[0].id == 'R' && c[1].id == 'G' && c[2].id == 'B';
    const bool is_rgb = p->has_adobe ? transform == 0 : is_named_rgb || odct_is_lossless(frame);
    frame->colorspace = is_rgb && !p->has_jfif ? ODCT_COLORSPACE_RGB : ODCT_COLORSPACE_YCBCR;
    return p->has_jfif || transform <= 1;
}

static bool read_first_scan(parser *p, odct_bytes body)
{
    odct_frame *frame = &p->header->frame;
    uint32_t members[ODCT_MAX_COMPONENTS];
    const uint32_t count = p->doubt ? 0 : odct_scan_members(frame, body, members);
    frame->multi_scan = count < frame->components || frame->process == ODCT_PROCESS_PROGRESSIVE;
    frame->restart_interval = p->header->tables.restart_interval;
    if (odct_is_lossless(frame) && body.size >= 3)
        frame->predictor = body.data[body.size - 3];
    return count && guess_colorspace(p, frame);
}

static bool walk(parser *p)
{
    odct_bytes rest = {p->header->file.data + 2, p->header->file.size - 2};
    odct_marker marker;
    for (odct_bytes before = rest;
         !p->unsupported && odct_next_marker(&rest, &marker) && marker.code != ODCT_EOI;
         before = rest) {
        p->doubt |= marker.skipped || !marker.body.size;
        if (marker.code == ODCT_SOS) {
            p->header->scans = p->has_bad_table ? (odct_bytes){0} : before;
            return read_first_scan(p, marker.body);
        }
        p->doubt |= !read_segment(p, &marker);
    }
    return false;
}

odct_status odct_header_read(odct_bytes file, const odct_parsed_container *container, bool strict,
                             odct_header *header, odct_error *error)
{
    *header = (odct_header){.file = file,
                            .container = container,
                            .frame = {.x_density = 1, .y_density = 1},
                            .exif.orientation = 1};
    odct_status status = odct_check_signature(file, error);
    if (status != ODCT_OK)
        return status;
    parser p = {.header = header};
    if (container) {
        header->tables = container->tables;
        p.has_bad_table = p.doubt = container->is_doubtful;
    }
    const bool is_ordinary = walk(&p);
    if (p.unsupported)
        return ODCT_FAIL(error, ODCT_ERR_UNSUPPORTED, "unsupported JPEG feature: %s",
                         p.unsupported);
    if (!header->exif.has_tag)
        header->exif.orientation = odct_find_orientation(file, p.exif_segments > 1, header->xmp);
    if (!header->exif.orientation) {
        header->exif.orientation = 1;
        return ODCT_NO_MEMORY(error);
    }
    odct_frame *frame = &header->frame;
    if (!is_ordinary)
        status = odct_frame_ask_libjpeg(file, container, strict, frame, error);
    if (status == ODCT_ERR_UNSUPPORTED && has_valid_precision(frame) && !odct_libjpeg_knows(frame))
        return odct_libjpeg_is_too_old(
            frame, frame->arithmetic ? "arithmetic coding" : "unusual or damaged header", error);
    if (status >= ODCT_OK && frame->components > ODCT_MAX_COMPONENTS)
        return ODCT_FAIL(error, ODCT_ERR_UNSUPPORTED,
                         "unsupported JPEG feature: %u components, which are in no colour space",
                         frame->components);
    const odct_status applied =
        status >= ODCT_OK && container ? odct_container_apply(container, frame, error) : ODCT_OK;
    return applied == ODCT_OK ? status : applied;
}

odct_status odct_header_check_tables(const odct_header *header, odct_error *error)
{
    const odct_frame *frame = &header->frame;
    odct_bytes rest = header->scans;
    odct_marker scan;
    uint32_t members[ODCT_MAX_COMPONENTS];
    const uint32_t count = rest.size && odct_next_marker(&rest, &scan)
                               ? odct_scan_members(frame, scan.body, members)
                               : 0;
    const bool lossless = odct_is_lossless(frame);
    for (uint32_t i = 0; !lossless && i < count; i++) {
        const uint32_t slot = frame->component[members[i]].quantizer_slot;
        if (slot >= ODCT_TABLE_SLOTS || !header->tables.quantizer[slot])
            return ODCT_FAIL(error, ODCT_ERR_CORRUPT, "Quantization table 0x%02x was not defined",
                             slot);
    }
    /* A progressive file starts with DC terms, and a lossless one codes its samples like them. Any
     * other has the standard tables in two slots. */
    const bool progressive = frame->process == ODCT_PROCESS_PROGRESSIVE;
    if (frame->arithmetic ||
        (progressive && count &&
         (scan.body.data[1 + 2 * count] || scan.body.data[3 + 2 * count] >> 4)))
        return ODCT_OK;
    const bool only_dc = progressive || lossless;
    for (uint32_t i = 0; i < 2 * count; i += 1 + only_dc) {
        const uint32_t slot = scan.body.data[2 + i / 2 * 2] >> (i % 2 ? 0 : 4) & 15;
        if (slot >= ODCT_TABLE_SLOTS ||
            (!header->tables.huffman[i % 2][slot] && (only_dc || slot >= 2)))
            return ODCT_FAIL(error, ODCT_ERR_CORRUPT, "Huffman table 0x%02x was not defined", slot);
    }
    return ODCT_OK;
}

static bool is_in_scan(odct_bytes body, uint32_t id)
{
    for (size_t i = 1; i + 3 < body.size; i += 2)
        if (body.data[i] == id)
            return true;
    return false;
}

odct_status odct_header_quantizers(const odct_header *header,
                                   uint16_t factors[ODCT_MAX_COMPONENTS][64], odct_error *error)
{
    const odct_frame *frame = &header->frame;
    for (uint32_t c = 0; c < frame->components; c++) {
        const odct_component *own = &frame->component[c];
        odct_tables tables = header->tables;
        odct_marker marker;
        for (odct_bytes rest = header->scans;
             frame->multi_scan && odct_next_marker(&rest, &marker) && marker.code != ODCT_EOI &&
             !(marker.code == ODCT_SOS && is_in_scan(marker.body, own->id));)
            if (marker.code == ODCT_DQT && !odct_tables_update(&tables, &marker))
                break;
        if (own->quantizer_slot >= ODCT_TABLE_SLOTS || !tables.quantizer[own->quantizer_slot])
            return ODCT_FAIL(error, ODCT_ERR_CORRUPT, "Quantization table 0x%02x was not defined",
                             own->quantizer_slot);
        odct_quantizer_factors(tables.quantizer[own->quantizer_slot], factors[c]);
    }
    return ODCT_OK;
}

odct_info odct_header_info(const odct_header *header)
{
    const odct_frame *frame = &header->frame;
    const odct_bytes file = header->file;
    odct_info info = {
        .struct_size = sizeof info,
        .width = frame->width,
        .height = frame->height,
        .components = frame->components,
        .colorspace = frame->colorspace,
        .process = frame->process,
        .arithmetic = frame->arithmetic,
        .restart_interval = frame->restart_interval,
        .orientation = header->exif.orientation,
        .density_unit = frame->density_unit,
        .x_density = frame->x_density,
        .y_density = frame->y_density,
        .exif = header->exif.block.data,
        .exif_size = header->exif.block.size,
        .orientation_offset = header->exif.orientation_offset,
        .precision = frame->precision,
        .predictor = frame->predictor,
        .icc_size = header->has_icc ? odct_icc_join(file, NULL, 0) : 0,
    };
    for (uint32_t c = 0; c < frame->components; c++) {
        info.h_sampling[c] = (uint8_t)frame->component[c].h;
        info.v_sampling[c] = (uint8_t)frame->component[c].v;
    }
    return info;
}
