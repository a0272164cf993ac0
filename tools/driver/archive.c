/* Writes samples to a draft, and decides at the end whether that draft is worth its name. */
#include "archive.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "draft.h"
#include "tools/tar.h"
#include "tools/text.h"

struct new_archive {
    plan *outline;
    const char *path;
    draft file;
    cli_tar *tar;
    int error;           /* Why it cannot be finished, or 0. */
    bool is_replacement; /* A file that is not empty already has the archive's name. */
    bool has_images;
    cli_ledger names; /* From each member's name to its source, or to "" once it is free again. */
};

new_archive *archive_start(plan *outline, const char *path)
{
    static char buffer[1 << 20];
    struct stat status = {0};
    const char *problem =
        stat(path, &status) == 0 ? guard_protect_archive(&outline->keeper, &status) : NULL;
    if (problem)
        cli_fail("%s", problem);

    new_archive *out = cli_need(malloc(sizeof *out));
    *out = (new_archive){.outline = outline,
                         .path = path,
                         .is_replacement = S_ISREG(status.st_mode) && status.st_size > 0};
    const int error = draft_open(&out->file, path, status.st_mode);
    if (error != 0)
        cli_fail("cannot write %s: %s", outline->asked->target, strerror(error));
    setvbuf(out->file.stream, buffer, _IOFBF, sizeof buffer);
    out->tar = cli_tar_create(out->file.stream, &problem);
    if (!out->tar)
        cli_fail("cannot write %s: %s", outline->asked->target, problem);
    return out;
}

/* The functions that return a string return why they refuse, from malloc(), or NULL. */

/* Of two members with one name, unpacking would keep only the later. */
static char *take_name(new_archive *out, const char *name, const char *source)
{
    char *holder = cli_ledger_find(&out->names, name);
    char *refusal = NULL;
    if (holder && *holder)
        refusal = cli_format("%s/%s would be the output of both %s and %s",
                             out->outline->asked->target, name, holder, source);
    else
        cli_ledger_add(&out->names, name, source);
    free(holder);
    return refusal;
}

static char *admit_member(new_archive *out, const char *folder, const cli_input *member)
{
    if (member->problem)
        return cli_format("cannot copy %s: %s", member->path, member->problem);
    char *name = cli_format("%s%s", folder, member->relative);
    char *refusal = take_name(out, name, member->path);
    free(name);
    return refusal;
}

/* Takes the names of all members of a sample, or of none. */
static char *admit_sample(new_archive *out, const char *folder, const char *name,
                          const cli_input *image)
{
    char *refusal = take_name(out, name, image->path);
    if (refusal)
        return refusal;
    size_t count = 0;
    while (count < image->companion_count &&
           !(refusal = admit_member(out, folder, &image->companions[count])))
        count++;
    if (!refusal)
        return NULL;

    cli_ledger_add(&out->names, name, "");
    for (size_t i = 0; i < count; i++) {
        char *taken = cli_format("%s%s", folder, image->companions[i].relative);
        cli_ledger_add(&out->names, taken, "");
        free(taken);
    }
    return refusal;
}

static void copy_member(new_archive *out, const char *folder, const cli_input *member)
{
    char *name = cli_format("%s%s", folder, member->relative);
    if (out->error == 0)
        out->error = cli_tar_copy(out->tar, name, member->archive, member->offset, member->size,
                                  member->modified);
    free(name);
}

int archive_add_sample(new_archive *out, const product *made, const void *bytes, size_t size)
{
    const task *asked = out->outline->asked;
    const cli_input *image = &made->owner->input;
    const char *folder = made->wanted->folder;
    const char *name = made->path + strlen(asked->target) + 1;
    char *refusal = admit_sample(out, folder, name, image);
    if (refusal) {
        job_fail(made->owner, refusal);
        return ECANCELED;
    }

    out->has_images = true;
    out->error = cli_tar_add(out->tar, name, bytes, size);
    for (size_t i = 0; i < image->companion_count; i++)
        copy_member(out, folder, &image->companions[i]);
    return out->error;
}

/* With several sizes, each folder gets a copy, so that it mirrors the input. */
static void add_strays(new_archive *out, report *tally)
{
    const task *asked = out->outline->asked;
    for (cli_input stray; out->error == 0 && cli_walk_next_stray(out->outline->walk, &stray);) {
        job *copying = job_create(asked, stray);
        char *refusal = NULL;
        for (size_t i = 0; i < asked->variant_count && !refusal; i++) {
            refusal = admit_member(out, asked->variants[i].folder, &stray);
            if (!refusal)
                copy_member(out, asked->variants[i].folder, &stray);
        }
        if (refusal) {
            job_fail(copying, refusal);
            report_job(tally, copying);
        }
        job_destroy(copying);
    }
}

bool archive_finish(new_archive *out, bool is_complete, report *tally)
{
    if (is_complete)
        add_strays(out, tally);
    const bool has_failures = tally->by_outcome[JOB_FAILED] > 0;
    const bool is_worthless =
        out->is_replacement ? has_failures || !out->has_images : has_failures && !out->has_images;
    int error = cli_tar_close(out->tar);
    if (out->error != 0)
        error = out->error;
    else if (!is_complete || is_worthless)
        error = ECANCELED;

    const char *name = out->outline->asked->target;
    error = draft_close(&out->file, error);
    if (error == 0 && out->file.temporary)
        record_add(out->outline->keeper.written, name, out->file.temporary, (origin){0});
    error = draft_publish(&out->file, out->path, error);

    if (error != 0 && error != ECANCELED)
        cli_complain("cannot write %s: %s", name, strerror(error));
    else if (error != 0 && out->is_replacement && is_complete && out->has_images)
        cli_complain("%s is left as it was, since an input failed; remove it first to get an "
                     "archive of the others",
                     name);
    else if (error != 0 && out->is_replacement)
        cli_complain("%s is left as it was", name);
    cli_ledger_clear(&out->names);
    free(out);
    return error == 0;
}
