/* octodct transform: files are coded anew, turned and cut as coefficients, and so without loss. */
#include "driver/task.h"
#include "subcommands.h"
#include "text.h"
#include "values.h"

typedef struct given_options {
    const char *orient, *rotate, *flip, *transpose, *transverse, *trim, *crop, *gray;
} given_options;

static odct_turn choose_turn(const given_options *given)
{
    static const char *const angles[] = {"90", "180", "270", NULL};
    static const odct_turn rotations[] = {ODCT_TURN_90, ODCT_TURN_180, ODCT_TURN_270};
    static const char *const directions[] = {"horizontal", "vertical", NULL};
    if (!!given->rotate + !!given->flip + !!given->transpose + !!given->transverse > 1)
        cli_fail("give only one of --rotate, --flip, --transpose and --transverse");
    if (given->rotate)
        return rotations[cli_choice("rotate", given->rotate, angles)];
    if (given->flip)
        return cli_choice("flip", given->flip, directions) ? ODCT_TURN_BOTTOM_UP : ODCT_TURN_MIRROR;
    if (given->transpose)
        return ODCT_TURN_TRANSPOSE;
    return given->transverse ? ODCT_TURN_TRANSVERSE : ODCT_TURN_NONE;
}

static odct_step choose_crop(const char *text)
{
    uint32_t box[4];
    cli_box("crop", text, box);
    if ((box[2] | box[3]) > INT32_MAX)
        cli_fail("--crop '%s': the corner lies outside any image", text);
    return (odct_step){
        ODCT_STEP_CROP,
        .as.crop = {.width = box[0], .height = box[1], .x = (int32_t)box[2], .y = (int32_t)box[3]}};
}

int transform_main(int argc, char **argv)
{
    given_options given = {0};
    const cli_flag flags[] = {
        {"orient", NULL, "turn upright, as the EXIF orientation says", &given.orient, 0},
        {"rotate", "90|180|270", "then turn clockwise", &given.rotate, 0},
        {"flip", "DIRECTION", "or mirror: horizontal or vertical", &given.flip, 0},
        {"transpose", NULL, "or mirror at the diagonal from the top left", &given.transpose, 0},
        {"transverse", NULL, "or mirror at the other diagonal", &given.transverse, 0},
        {"trim", NULL, "cut off the partial MCUs that a turn cannot move", &given.trim, 0},
        {"crop", "WxH+X+Y", "cut this out of the turned image, from an MCU's corner", &given.crop,
         0},
        {"gray", NULL, "drop the colours", &given.gray, 0},
        {0},
    };
    const cli_command command = {
        .name = "transform",
        .operands = "INPUT... -o FILE|DIR|- or --in-place",
        .summary =
            "Optimises, turns and crops JPEG files without loss, to the bytes of jpegtran. All\n"
            "metadata stays and is corrected, as do gain maps and videos. An INPUT is a file,\n"
            "- for standard input, or a folder or .tar, whose tree is mirrored in DIR.\n",
        .examples = "  octodct transform photos --optimize --in-place\n"
                    "  octodct transform photos -o upright --orient --trim --progressive\n"
                    "  octodct transform photo.jpg -o part.jpg --crop 640x480+0+16 --keep icc\n",
        .flags = flags,
        .groups = CLI_STRICT,
    };
    task asked = {.verb = "transforming",
                  .sought = CLI_SEEK_JPEG,
                  .usual_format = "jpeg",
                  .usual_keep = ODCT_KEEP_ALL};
    task_parse(&asked, command, TASK_WRITES | TASK_LOSSLESS, argc, argv);

    odct_step steps[2] = {{ODCT_STEP_TURN, .as.turn = choose_turn(&given)}};
    if (given.crop)
        steps[1] = choose_crop(given.crop);
    odct_options *options = &asked.variants[0].options;
    options->format = given.gray ? ODCT_FORMAT_GRAY_COEFFICIENTS : ODCT_FORMAT_COEFFICIENTS;
    options->orient = given.orient != NULL;
    options->trim = given.trim != NULL;
    options->strict |= asked.kind == TARGET_IN_PLACE;
    options->steps = steps;
    options->step_count = given.crop ? 2 : 1;
    return task_run(&asked);
}
