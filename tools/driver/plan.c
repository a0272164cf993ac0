/* Pairs inputs with outputs. */
#include "plan.h"

#include <stdlib.h>
#include <string.h>

#include "tools/text.h"

static char *name_output(const task *asked, const variant *made, const cli_input *input)
{
    if (asked->kind == TARGET_IN_PLACE)
        return cli_need(strdup(input->path));
    if (asked->kind != TARGET_FOLDER && asked->kind != TARGET_ARCHIVE)
        return cli_need(strdup(asked->target));

    const char *name = cli_is_dash(input->path) ? "stdin" : input->relative;
    const char *extension = cli_extension(name, asked->sought);
    const int stem = (int)(extension ? (size_t)(extension - name) : strlen(name));
    char *folder = task_path(asked, made->folder);
    const char *ending = asked->is_lossless && extension ? extension : asked->format->extension;
    char *path = cli_format("%s%.*s%s", folder, stem, name, ending);
    free(folder);
    return path;
}

static bool next_file(plan *outline, cli_input *input)
{
    for (; cli_walk_next(outline->walk, input); free(input->path))
        if (!guard_is_output(&outline->keeper, input))
            return true;
    return false;
}

static bool next_frame(plan *outline, cli_input *input, cli_file *frame)
{
    while (!outline->frames || !frames_next(outline->frames, input, frame)) {
        if (!next_file(outline, input))
            return false;
        frames_close(outline->frames);
        outline->frames = frames_open(*input, outline->asked->settings.params.max_file_size);
    }
    return true;
}

job *plan_next(plan *outline)
{
    const task *asked = outline->asked;
    cli_input input;
    cli_file frame = {0};
    if (!(asked->frames ? next_frame(outline, &input, &frame) : next_file(outline, &input)))
        return NULL;

    job *next = job_create(asked, input);
    next->file = frame;
    /* A stream can be read only once, so the command looks at it first. */
    next->is_bitmap =
        asked->sought & CLI_SEEK_BITMAPS && (asked->sought == CLI_SEEK_BITMAPS || input.is_stream ||
                                             cli_extension(input.path, CLI_SEEK_BITMAPS));
    size_t skipped = 0;
    for (size_t i = 0; i < asked->variant_count && asked->kind != TARGET_NONE; i++) {
        product *made = &next->products[i];
        made->path = name_output(asked, made->wanted, &input);
        if (input.error || input.problem)
            continue;
        if (asked->kind == TARGET_IN_PLACE)
            in_place_check(&outline->replaced, next);
        else
            guard_check(&outline->keeper, made);
        skipped += made->is_skipped;
    }
    if (skipped == asked->variant_count)
        next->outcome = JOB_SKIPPED;
    return next;
}

uint64_t plan_count(plan *outline, uint64_t most)
{
    const cli_search search = task_search(outline->asked);
    cli_walk *walk = cli_walk_search(&search);
    exclude_outputs(outline->asked, walk);
    return cli_walk_count(walk, most);
}

void plan_start(plan *outline, const task *asked)
{
    *outline = (plan){.asked = asked, .replaced = IN_PLACE_INIT};
    guard_start(&outline->keeper, asked);
    cli_search search = task_search(asked);
    search.strays = asked->kind == TARGET_ARCHIVE;
    /* The frames of an input have a folder of their own, so no member follows one of them. */
    search.companions = !asked->frames;
    outline->walk = cli_walk_search(&search);
    exclude_outputs(outline->asked, outline->walk);
}

void plan_close(plan *outline)
{
    cli_walk_close(outline->walk);
    frames_close(outline->frames);
    in_place_close(&outline->replaced);
    guard_close(&outline->keeper);
}
