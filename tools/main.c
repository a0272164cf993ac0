/* The octodct command: picks the subcommand. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <jconfig.h>
#include <octodct.h>

#include "diagnostics/commands.h"
#include "subcommands.h"
#include "text.h"

#define TEXT(tokens) #tokens
#define EXPANDED_TEXT(macro) TEXT(macro)

static const struct {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *help;
} subcommands[] = {
    {"decode", decode_main, "decode files or folders to PNG, PNM, raw, NumPy or JPEG"},
    {"encode", encode_main, "encode PNG or PNM files or folders to JPEG"},
    {"thumbnail", thumbnail_main, "make upright thumbnails, in one or several sizes"},
    {"transform", transform_main, "optimise, turn or crop JPEG files without loss"},
    {"check", check_main, "list the damaged files"},
    {"info", info_main, "show what files hold, without decoding them"},
    {"devices", devices_main, "list the OpenCL devices"},
    {"verify", verify_main, "check that files decode to the same bytes as libjpeg-turbo"},
    {"bench", bench_main, "measure the speed on your files"},
    {"tune", tune_main, "find and save the fastest settings for a device"},
    {"selftest", selftest_main, "check that a device and its driver decode exactly"},
};
enum { SUBCOMMAND_COUNT = sizeof subcommands / sizeof *subcommands };

static void print_help(FILE *stream)
{
    fputs("Usage: octodct COMMAND [OPTION...] [INPUT...]\n"
          "Decodes and encodes JPEG on any OpenCL device, to the same bytes as libjpeg-turbo.\n"
          "\n"
          "Commands:\n",
          stream);
    for (size_t i = 0; i < SUBCOMMAND_COUNT; i++)
        fprintf(stream, "  %-10s %s\n", subcommands[i].name, subcommands[i].help);
    fputs("\n"
          "Examples:\n"
          "  octodct decode photo.jpg -o photo.png\n"
          "  octodct thumbnail photos -o thumbs --size 256\n"
          "  octodct verify photos\n"
          "\n"
          "'octodct COMMAND --help' lists the options, 'octodct --version' the version.\n"
          "Exit codes: 0 clean, 2 only warnings, 1 any failure or bad usage.\n",
          stream);
}

/* Fails the run if part of its report was lost, however the subcommand ends. */
static void check_standard_output(void)
{
    if (!cli_flush())
        _exit(CLI_EXIT_FAILURE);
}

int main(int argc, char **argv)
{
    /* Each message then takes one write, and does not mix with those of other processes. */
    setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
    atexit(check_standard_output);

    if (argc < 2) {
        print_help(stderr);
        return CLI_EXIT_FAILURE;
    }
    const char *name = argv[1];
    char help[] = "--help";
    if (strcmp(name, "help") == 0 && argc > 2) {
        name = argv[1] = argv[2];
        argv[2] = help;
    }
    if (strcmp(name, "help") == 0 || strcmp(name, help) == 0 || strcmp(name, "-h") == 0) {
        print_help(stdout);
        return CLI_EXIT_OK;
    }
    if (strcmp(name, "--version") == 0) {
        printf("octodct %s\n", odct_version());
        printf("built with libjpeg-turbo %s\n", EXPANDED_TEXT(LIBJPEG_TURBO_VERSION));
        return CLI_EXIT_OK;
    }
    for (size_t i = 0; i < SUBCOMMAND_COUNT; i++) {
        if (strcmp(name, subcommands[i].name) != 0)
            continue;
        const int code = subcommands[i].run(argc - 1, argv + 1);
        /* At exit a driver's handlers may flush first, and the cause of a failure would be lost. */
        return cli_flush() ? code : CLI_EXIT_FAILURE;
    }
    cli_fail("unknown command '%s'; see 'octodct --help'", name);
}
