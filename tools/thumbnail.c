/* octodct thumbnail: a variant for each size. */
#include <stdlib.h>
#include <string.h>

#include "driver/task.h"
#include "subcommands.h"
#include "text.h"

/* Reads the digits at `*text` and moves past them. Gives FREE_SIDE if there are none, and 0 for a
 * number that is out of range. */
static uint32_t read_side(const char **text)
{
    const size_t digits = strspn(*text, "0123456789");
    const unsigned long side = digits > 0 && digits <= 5 ? strtoul(*text, NULL, 10) : 0;
    *text += digits;
    return digits == 0 ? FREE_SIDE : side <= MAX_JPEG_SIDE ? (uint32_t)side : 0;
}

static variant parse_size(const char *text, int length, odct_options options)
{
    const char *rest = text;
    options.width = options.height = read_side(&rest);
    if (*rest == 'x' || *rest == 'X') {
        rest++;
        options.height = read_side(&rest);
    }
    const int free_sides = (options.width == FREE_SIDE) + (options.height == FREE_SIDE);
    if (rest != text + length || !options.width || !options.height || free_sides == 2)
        cli_fail(
            "--size '%.*s': expected N, WxH, Wx or xH from 1 to %d, such as 256, 640x480 or 800x",
            length, text, MAX_JPEG_SIDE);
    if (free_sides && options.resize == ODCT_RESIZE_THUMBNAIL_COVER)
        cli_fail("--size '%.*s': --cover needs both sides", length, text);
    variant made = {.options = options};
    snprintf(made.folder, sizeof made.folder, "%.*s/", length, text);
    return made;
}

static void parse_sizes(const char *text, odct_options options, task *asked)
{
    asked->variant_count = 0;
    do {
        const size_t length = strcspn(text, ",");
        if (asked->variant_count == MAX_VARIANTS)
            cli_fail("--size takes at most %d sizes", MAX_VARIANTS);
        const variant made = parse_size(text, (int)length, options);
        for (size_t i = 0; i < asked->variant_count; i++) {
            if (strcmp(asked->variants[i].folder, made.folder) == 0)
                cli_fail("--size names %.*s twice", (int)length, text);
        }
        asked->variants[asked->variant_count++] = made;
        text += length;
    } while (*text++ == ',');

    if (asked->variant_count == 1)
        asked->variants[0].folder[0] = '\0';
    else if (asked->kind == TARGET_FILE || asked->kind == TARGET_STREAM)
        cli_fail("several sizes need a folder or a .tar as the output");
}

int thumbnail_main(int argc, char **argv)
{
    const char *sizes = NULL, *cover = NULL;
    /* Adding a size changes nothing about the others, so each output's stamp has its own. */
    const cli_flag flags[] = {
        {"size", "N|WxH,...",
         "the box to fit in, or with Wx or xH one side of it;\nwith several, each goes to DIR/SIZE",
         &sizes, CLI_NEUTRAL},
        {"cover", NULL, "fill the box, and cut out the centre", &cover, 0},
        {0},
    };
    const cli_command command = {
        .name = "thumbnail",
        .operands = "INPUT... -o DIR --size N",
        .summary =
            "Makes the thumbnails that Pillow makes: upright, and by default as JPEG with the\n"
            "colour profile and no other metadata. An INPUT is a file, - for standard input,\n"
            "or a folder or .tar, whose tree of JPEG, PNG and PNM files is mirrored in DIR.\n",
        .examples =
            "  octodct thumbnail photos -o thumbs --size 256\n"
            "  octodct thumbnail photos -o site --size 320,1920x1080 --progressive --update\n"
            "  octodct thumbnail uploads -o web --size 800x --srgb --keep copyright\n"
            "  octodct thumbnail shard.tar -o squares.tar --size 128 --cover\n",
        .flags = flags,
        .groups = CLI_SRGB | CLI_FILTER | CLI_STRICT,
    };
    task asked = {.verb = "shrinking",
                  .sought = CLI_SEEK_JPEG | CLI_SEEK_BITMAPS,
                  .usual_format = "jpeg",
                  .usual_keep = ODCT_KEEP_ICC,
                  .needs_folder = true};
    task_parse(&asked, command, TASK_WRITES | TASK_FORMATS, argc, argv);
    if (!sizes)
        cli_fail("no size given; add one such as --size 256");

    odct_options options = asked.settings.options;
    options.orient = 1;
    options.resize = cover ? ODCT_RESIZE_THUMBNAIL_COVER : ODCT_RESIZE_THUMBNAIL;
    parse_sizes(sizes, options, &asked);
    return task_run(&asked);
}
