/* octodct decode. */
#include "driver/task.h"
#include "subcommands.h"
#include "text.h"

int decode_main(int argc, char **argv)
{
    const char *stop_early = NULL;
    const cli_flag flags[] = {
        {"stop-early", NULL, "leave the file unchecked below the crop", &stop_early, 0},
        {0},
    };
    const cli_command command = {
        .name = "decode",
        .operands = "INPUT... -o FILE|DIR|-",
        .summary =
            "Decodes JPEG files, to the format of the output's name, or else to PNG. An INPUT\n"
            "is a file, - for standard input, or a folder or .tar, whose tree of .jpg, .jpeg,\n"
            ".jpe, .jfif and .mpo files is mirrored in DIR.\n",
        .examples = "  octodct decode photo.jpg -o photo.png\n"
                    "  octodct decode photos -o small --orient --fit 1600x1600 --format jpeg\n"
                    "  octodct decode photos -o arrays --resize 224x224 --color rgb --format npy\n"
                    "  octodct decode - -o - --scale 1/2 --format pnm <photo.jpg >half.ppm\n",
        .flags = flags,
        .groups = CLI_IMAGE | CLI_SRGB | CLI_CONTAINER,
    };
    task asked = {.verb = "decoding",
                  .sought = CLI_SEEK_JPEG,
                  .usual_format = "png",
                  .usual_keep = ODCT_KEEP_ICC | ODCT_KEEP_EXIF | ODCT_KEEP_DENSITY};
    task_parse(&asked, command, TASK_WRITES | TASK_FORMATS | TASK_FRAMES, argc, argv);
    if (stop_early && !asked.settings.options.crop_width)
        cli_fail("--stop-early needs --crop");
    asked.variants[0].options.stop_early = stop_early != NULL;
    return task_run(&asked);
}
