/* octodct check. */
#include "driver/task.h"
#include "subcommands.h"

int check_main(int argc, char **argv)
{
    const cli_command command = {
        .name = "check",
        .operands = "INPUT...",
        .summary =
            "Reads JPEG files to their ends, and lists those that libjpeg-turbo warns of or\n"
            "refuses. An INPUT is a file, - for standard input, a folder or a .tar.\n",
        .examples = "  octodct check photos\n"
                    "  octodct check shard.tar --json\n",
        .groups = CLI_STRICT | CLI_CONTAINER,
    };
    task asked = {.verb = "checking", .sought = CLI_SEEK_JPEG};
    task_parse(&asked, command, TASK_FRAMES, argc, argv);

    /* Every scan is read whole however little is wanted of it, and this is the least. */
    odct_options *options = &asked.variants[0].options;
    options->scale_num = options->crop_width = options->crop_height = 1;
    options->scale_denom = 8;
    return task_run(&asked);
}
