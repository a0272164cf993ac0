/* octodct decode. */
#include "driver/task.h"
#include "subcommands.h"

int decode_main(int argc, char **argv)
{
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
        .groups = CLI_IMAGE,
    };
    task asked = {.verb = "decoding", .usual_format = "png"};
    task_parse(&asked, command, TASK_WRITES | TASK_FORMATS, argc, argv);
    return task_run(&asked);
}
