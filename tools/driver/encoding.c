/* Checks the options of the encoders, and --keep. */
#include "encoding.h"

#include <string.h>

#include "tools/names.h"
#include "tools/text.h"
#include "tools/values.h"

/* Whether an option was given. Fails if it is for another format than the output's. */
static bool is_for(const char *format, const char *flag, const char *value, const task *asked)
{
    if (value && strcmp(asked->format->name, format) != 0)
        cli_fail("--%s is for --format %s, but the output is %s", flag, format,
                 asked->format->name);
    return value;
}

static uint64_t parse_keep(const char *text, bool is_lossless)
{
    static const char *const names[] = {"icc",     "exif",    "gps",    "xmp",       "iptc",
                                        "comment", "density", "serial", "copyright", "other",
                                        "trailer", "all",     "none",   NULL};
    static const odct_keep kinds[] = {ODCT_KEEP_ICC,
                                      ODCT_KEEP_EXIF,
                                      ODCT_KEEP_GPS,
                                      ODCT_KEEP_XMP,
                                      ODCT_KEEP_IPTC,
                                      ODCT_KEEP_COMMENT,
                                      ODCT_KEEP_DENSITY,
                                      ODCT_KEEP_SERIAL,
                                      ODCT_KEEP_COPYRIGHT,
                                      ODCT_KEEP_OTHER,
                                      ODCT_KEEP_TRAILER,
                                      ODCT_KEEP_ALL,
                                      0};
    uint64_t keep = 0;
    char list[256];
    if (strlen(text) >= sizeof list)
        cli_fail("--keep: the list is too long");
    memcpy(list, text, strlen(text) + 1);
    for (char *rest = list; rest;) {
        const char *word = strsep(&rest, ",");
        const uint64_t named = kinds[cli_choice("keep", word + (*word == '-'), names)];
        if (!is_lossless && (named == ODCT_KEEP_OTHER || named == ODCT_KEEP_TRAILER))
            cli_fail("--keep %s is for `octodct transform`", word);
        keep = *word == '-' ? keep & ~named : keep | named;
    }
    if (*text == '-')
        cli_fail("--keep '%s': name what to keep first, as in all,%s", text, text);
    if (is_lossless && keep & ODCT_KEEP_TRAILER && !(keep & ODCT_KEEP_XMP))
        cli_fail("--keep: trailer needs xmp, which describes it");
    return keep ? keep : ODCT_KEEP_NONE;
}

void encoding_choose(task *asked, const encoding_options *given)
{
    /* In the order of odct_subsampling. */
    static const char *const samplings[] = {"444", "422", "420", "440", "411", NULL};
    const file_format *format = asked->format;
    if (!(format->colors & 1U << asked->settings.options.format))
        cli_fail("--color %s: %s holds only %s; use --format raw or npy",
                 cli_color_names[asked->settings.options.format], format->name, format->color_list);

    odct_encoding encoding = {.struct_size = sizeof encoding, .type = format->type};
    if (is_for("png", "png-level", given->png_level, asked)) {
        const int32_t level = (int32_t)cli_number("png-level", given->png_level, 0, 9);
        encoding.png_level = level ? level : ODCT_PNG_STORED;
    }
    if (is_for("jpeg", "quality", given->quality, asked))
        encoding.quality = (uint32_t)cli_number("quality", given->quality, 1, 100);
    if (is_for("jpeg", "max-bytes", given->max_bytes, asked))
        encoding.max_bytes = cli_bytes("max-bytes", given->max_bytes);
    if (is_for("jpeg", "subsampling", given->subsampling, asked))
        encoding.subsampling =
            (odct_subsampling)(ODCT_SUBSAMPLING_444 +
                               cli_choice("subsampling", given->subsampling, samplings));
    if (is_for("jpeg", "restart", given->restart, asked))
        encoding.restart_rows = (uint32_t)cli_number("restart", given->restart, 0, UINT16_MAX);
    encoding.optimize = is_for("jpeg", "optimize", given->optimize, asked);
    encoding.progressive = is_for("jpeg", "progressive", given->progressive, asked);
    encoding.keep = given->keep ? parse_keep(given->keep, asked->is_lossless) : asked->usual_keep;
    if (given->keep && encoding.keep != ODCT_KEEP_NONE && !format->is_encoded)
        cli_fail("--keep is for --format png or jpeg, but the output is %s", format->name);
    if (!format->is_encoded)
        encoding.keep = 0;
    asked->encoding = encoding;
}
