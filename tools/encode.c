/* octodct encode. */
#include "driver/task.h"
#include "subcommands.h"

int encode_main(int argc, char **argv)
{
    const cli_command command = {
        .name = "encode",
        .operands = "INPUT... -o FILE|DIR|-",
        .summary =
            "Encodes PNG and PNM files to the JPEG files that cjpeg -baseline writes. An INPUT\n"
            "is a file, - for standard input, or a folder or .tar, whose tree of .png, .pnm,\n"
            ".ppm, .pgm and .pbm files is mirrored in DIR.\n",
        .examples = "  octodct encode photo.png -o photo.jpg\n"
                    "  octodct encode frames -o photos --quality 80 --progressive\n"
                    "  octodct encode scans -o small --orient --fit 1600x1600\n",
        .groups = CLI_SRGB | CLI_GEOMETRY | CLI_FILTER,
    };
    task asked = {.verb = "encoding",
                  .sought = CLI_SEEK_BITMAPS,
                  .usual_format = "jpeg",
                  .usual_keep = ODCT_KEEP_ICC | ODCT_KEEP_DENSITY};
    task_parse(&asked, command, TASK_WRITES, argc, argv);
    return task_run(&asked);
}
