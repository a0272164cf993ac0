/* Lists and checks the options of the encoders, and --keep. */
#include "encoding.h"

#include <string.h>

#include "tools/names.h"
#include "tools/text.h"
#include "tools/values.h"

enum { DEFAULT_PNG_LEVEL = 1 };

cli_flag *encoding_list_flags(encoding_options *given, bool writes_png, cli_flag *flags)
{
    const cli_flag common[] = {
        {"keep", "LIST",
         "the metadata to carry over: all, or some of icc,\nexif, gps, serial, xmp, iptc, comment "
         "and density;\nnone turns the pixels upright and keeps nothing",
         &given->keep, 0},
        {"quality", "N", "of JPEG output, 1 to 100 (default: 90)", &given->quality, 0},
        {"subsampling", "NAME", "444, 422, 420 (default), 440 or 411", &given->subsampling, 0},
        {"optimize", NULL, "make Huffman tables for each image", &given->optimize, 0},
        {"progressive", NULL, "write progressive JPEG", &given->progressive, 0},
        {"restart", "ROWS", "a restart marker every so many rows of MCUs", &given->restart, 0},
    };
    if (writes_png)
        *flags++ = (cli_flag){"png-level", "N", "0 to 9, from fastest to smallest (default: 1)",
                              &given->png_level, 0};
    for (size_t i = 0; i < sizeof common / sizeof *common; i++)
        *flags++ = common[i];
    return flags;
}

/* Whether an option was given. Fails if it is for another format than the output's. */
static bool is_for(const char *format, const char *flag, const char *value, const task *asked)
{
    if (value && strcmp(asked->format->name, format) != 0)
        cli_fail("--%s is for --format %s, but the output is %s", flag, format,
                 asked->format->name);
    return value;
}

static uint64_t parse_keep(const char *text)
{
    /* The first are in the order of odct_keep's bits. */
    static const char *const kinds[] = {"icc",     "exif",   "gps", "xmp",  "iptc", "comment",
                                        "density", "serial", "all", "none", NULL};
    enum { ALL = 8 };
    uint64_t keep = 0;
    char list[256];
    if (strlen(text) >= sizeof list)
        cli_fail("--keep: the list is too long");
    memcpy(list, text, strlen(text) + 1);
    for (char *rest = list; rest;) {
        const int kind = cli_choice("keep", strsep(&rest, ","), kinds);
        keep |= kind == ALL ? ODCT_KEEP_ALL : 1U << kind & ODCT_KEEP_ALL;
    }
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

    asked->png_level = DEFAULT_PNG_LEVEL;
    if (is_for("png", "png-level", given->png_level, asked))
        asked->png_level = (int)cli_number("png-level", given->png_level, 0, 9);

    odct_encoding encoding = ODCT_ENCODING_INIT;
    if (is_for("jpeg", "quality", given->quality, asked))
        encoding.quality = (uint32_t)cli_number("quality", given->quality, 1, 100);
    if (is_for("jpeg", "subsampling", given->subsampling, asked))
        encoding.subsampling =
            (odct_subsampling)(ODCT_SUBSAMPLING_444 +
                               cli_choice("subsampling", given->subsampling, samplings));
    if (is_for("jpeg", "restart", given->restart, asked))
        encoding.restart_rows = (uint32_t)cli_number("restart", given->restart, 0, UINT16_MAX);
    encoding.optimize = is_for("jpeg", "optimize", given->optimize, asked);
    encoding.progressive = is_for("jpeg", "progressive", given->progressive, asked);
    encoding.keep = given->keep ? parse_keep(given->keep) : asked->usual_keep;
    if (given->keep && encoding.keep != ODCT_KEEP_NONE && !format->has_metadata)
        cli_fail("--keep is for --format png or jpeg, but the output is %s", format->name);
    if (!format->has_metadata)
        encoding.keep = 0;
    asked->encoding = encoding;
}
