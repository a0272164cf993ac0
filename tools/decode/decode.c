/* octodct decode: checks the options, and runs the plan. */
#include <signal.h>
#include <sys/resource.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "draft.h"
#include "tools/names.h"
#include "tools/progress.h"
#include "tools/subcommands.h"
#include "tools/text.h"
#include "tools/values.h"
#include "workers.h"

enum { DEFAULT_PNG_LEVEL = 1, DEFAULT_QUALITY = 90 };

typedef struct own_options {
    const char *output, *format, *png_level, *quality, *skip_existing;
} own_options;

static cli_settings parse(int argc, char **argv, own_options *given)
{
    const cli_flag flags[] = {
        {"output", "PATH", "a file, a folder, or - for standard output", &given->output, 'o'},
        {"format", "NAME",
         "png, pnm, raw, npy or jpeg\n(default: from the output's name, or else png)",
         &given->format, 0},
        {"png-level", "N", "0 to 9, from fastest to smallest (default: 1)", &given->png_level, 0},
        {"quality", "N", "of JPEG output, 1 to 100 (default: 90)", &given->quality, 0},
        {"skip-existing", NULL, "keep outputs that exist, to resume a run", &given->skip_existing,
         0},
        {0},
    };
    const cli_command command = {
        .name = "decode",
        .operands = "INPUT... -o FILE|DIR|-",
        .summary = "Decodes JPEG files. An INPUT is a file, - for standard input, or a folder,\n"
                   "whose tree of .jpg, .jpeg, .jpe and .jfif files is mirrored in DIR.\n",
        .examples = "  octodct decode photo.jpg -o photo.png\n"
                    "  octodct decode photos -o thumbs --orient --fit 256x256 --format jpeg\n"
                    "  octodct decode photos -o arrays --resize 224x224 --color rgb --format npy\n"
                    "  octodct decode - -o - --scale 1/2 --format pnm <photo.jpg >half.ppm\n",
        .flags = flags,
        .groups = CLI_DEVICE | CLI_DECODER | CLI_IMAGE,
    };
    return cli_parse(&command, argc, argv);
}

static encoding choose_encoding(const own_options *given, const file_format *format,
                                const odct_options *options)
{
    if (!(format->colors & 1U << options->format))
        cli_fail("--color %s: %s holds only %s; use --format raw or npy",
                 cli_color_names[options->format], format->name, format->color_list);

    encoding how = {format, DEFAULT_PNG_LEVEL, DEFAULT_QUALITY, options->orient};
    if (given->png_level)
        how.png_level = (int)cli_number("png-level", given->png_level, 0, 9);
    if (given->quality)
        how.quality = (int)cli_number("quality", given->quality, 1, 100);
    if (given->png_level && format->write != write_png)
        cli_fail("--png-level is for --format png, but the output is %s", format->name);
    if (given->quality && format->write != write_jpeg)
        cli_fail("--quality is for --format jpeg, but the output is %s", format->name);
    return how;
}

/* glibc sets aside 64 MiB of addresses for each thread, which under `ulimit -v` leaves none for the
 * images. */
static void spare_address_space(void)
{
#ifdef __GLIBC__
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
        mallopt(M_ARENA_MAX, 1);
#endif
}

int decode_main(int argc, char **argv)
{
    own_options given = {0};
    const cli_settings settings = parse(argc, argv, &given);
    if (!given.output || !*given.output)
        cli_fail("no output given; add -o FILE, -o DIR, or -o - for standard output");
    const file_format *format = given.format ? format_named(given.format) : NULL;
    plan outline = plan_prepare(&settings, given.output, format, given.skip_existing != NULL);
    const encoding how = choose_encoding(&given, outline.format, &settings.options);

    /* A closed pipe or a file size limit then fails a write instead of ending the process. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    spare_address_space();
    draft_watch_signals();

    odct_decoder *decoder;
    odct_error error;
    if (odct_decoder_create(&settings.params, &decoder, &error) != ODCT_OK) {
        cli_complain_lines(error.message);
        return CLI_EXIT_FAILURE;
    }

    plan_start(&outline);
    report tally = {.settings = &settings, .decoder = decoder};
    if (!settings.json && cli_progress_visible())
        tally.total = plan_count(&outline);
    tally.start = cli_now();
    const bool complete = run_workers(decoder, &outline, &how, &tally);
    if (!complete)
        cli_complain("stopped before the last input, as the output can no longer be written");
    const int code = report_end(&tally);

    plan_close(&outline);
    odct_decoder_destroy(decoder);
    return complete ? code : CLI_EXIT_FAILURE;
}
