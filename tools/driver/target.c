/* Files are written as they come. A stream and an archive take theirs in the order of the inputs.
 */
#include "target.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/tar.h"
#include "tools/text.h"

/* "-", or a link such as /dev/stdout, which must not be replaced even if it leads to a file. */
static bool is_standard_output(const char *path)
{
    struct stat link, own, status;
    if (cli_is_dash(path))
        return true;
    return lstat(path, &link) == 0 && S_ISLNK(link.st_mode) && fstat(STDOUT_FILENO, &own) == 0 &&
           stat(path, &status) == 0 && cli_same_file(&status, &own);
}

static bool has_many_inputs(const cli_settings *settings)
{
    const char *first = settings->inputs[0];
    struct stat status;
    return settings->input_count != 1 || cli_names_tar(first) ||
           (!cli_is_dash(first) && stat(first, &status) == 0 && S_ISDIR(status.st_mode));
}

target_kind target_classify(const char *path, const cli_settings *settings, bool needs_folder)
{
    if (is_standard_output(path))
        return TARGET_STREAM;
    struct stat status;
    const bool exists = stat(path, &status) == 0;
    if (exists ? S_ISDIR(status.st_mode) : path[strlen(path) - 1] == '/')
        return TARGET_FOLDER;
    if (cli_names_tar(path))
        return TARGET_ARCHIVE;
    if (exists && !S_ISREG(status.st_mode))
        return TARGET_STREAM;
    if (names_foreign_archive(path))
        cli_fail("%s: octodct does not write this format; its only archive is an uncompressed .tar",
                 path);
    if (!needs_folder && !has_many_inputs(settings))
        return TARGET_FILE;
    if (names_foreign_image(path))
        cli_fail("%s: octodct does not write this format; for a folder of that name, write -o %s/",
                 path, path);
    if (exists)
        cli_fail("%s is a file, but a folder or several inputs need a folder", path);
    if (format_of_path(path))
        cli_fail("a folder or several inputs need a folder; to create one, write -o %s/", path);
    return TARGET_FOLDER;
}

static void open_stream(target *out, plan *outline)
{
    const char *path = out->asked->target;
    const bool is_standard = is_standard_output(path);
    if (is_standard && out->asked->settings.json)
        cli_fail("--json and the images cannot both go to standard output");

    /* A stream of its own leaves the errors of `stdout` to the reports. */
    out->stream = is_standard ? fdopen(dup(STDOUT_FILENO), "wb") : fopen(path, "wb");
    struct stat status;
    if (!out->stream || fstat(fileno(out->stream), &status) != 0)
        cli_fail("cannot write %s: %s", path, strerror(errno));
    if (isatty(fileno(out->stream)))
        cli_fail("not writing an image to a terminal; redirect it, or give -o FILE");
    const char *refusal = guard_protect_inputs(&outline->keeper, path, &status);
    if (refusal)
        cli_fail("%s", refusal);
}

static const char *final_path(const target *out, const char *path)
{
    return out->resolved ? out->resolved : path;
}

void target_open(target *out, const task *asked, plan *outline)
{
    *out = (target){.asked = asked, .outline = outline};
    if (asked->dry_run)
        return;
    if (asked->kind == TARGET_FILE || asked->kind == TARGET_ARCHIVE)
        out->resolved = realpath(asked->target, NULL);
    if (asked->kind == TARGET_STREAM)
        open_stream(out, outline);
    if (asked->kind == TARGET_ARCHIVE)
        out->archive = archive_start(outline, final_path(out, asked->target));
}

bool target_close(target *out, bool is_complete, report *tally)
{
    if (out->stream) /* Each image has been flushed, and its failure reported. */
        fclose(out->stream);
    const bool is_whole = !out->archive || archive_finish(out->archive, is_complete, tally);
    free(out->resolved);
    return is_whole;
}

/* The functions below return 0 or an errno value, and ECANCELED if the run has been stopped or the
 * job has been failed. */

static int write_file(const target *out, const product *made, const picture *image)
{
    const char *path = final_path(out, made->path);
    const file_format *format = out->asked->format;
    draft file;
    int error = draft_open(&file, path, made->existing);
    if (error == ENOENT && out->asked->kind == TARGET_FOLDER) {
        error = make_parents(path);
        if (error == 0)
            error = draft_open(&file, path, made->existing);
    }
    if (error != 0)
        return error;
    if (format->is_encoded)
        setvbuf(file.stream, NULL, _IONBF, 0);
    error = draft_close(&file, format->write(file.stream, image));
    if (error == 0 && file.temporary)
        record_add(
            out->outline->keeper.written, made->path, file.temporary,
            (origin){guard_stamp(&out->outline->keeper, made), made->owner->message != NULL});
    return draft_publish(&file, path, error);
}

static int write_to_memory(const file_format *format, const picture *image, char **bytes,
                           size_t *size)
{
    FILE *memory = open_memstream(bytes, size);
    if (!memory)
        return ENOMEM;
    const int error = format->write(memory, image);
    return fclose(memory) != 0 || error != 0 ? ENOMEM : 0;
}

static int append(target *out, const product *made, const picture *image, const void *bytes,
                  size_t size)
{
    if (out->archive)
        return archive_add_sample(out->archive, made, bytes, size);
    int error;
    if (bytes)
        error = fwrite(bytes, size, 1, out->stream) == 1 ? 0 : errno;
    else
        error = out->asked->format->write(out->stream, image);
    return error == 0 && fflush(out->stream) != 0 ? errno : error;
}

static int write_in_turn(target *out, queue *line, const product *made, const picture *image)
{
    const file_format *format = out->asked->format;
    char *bytes = NULL;
    size_t size = image->size;
    int error = 0;
    if (out->archive && !format->is_encoded)
        error = write_to_memory(format, image, &bytes, &size);
    if (error == 0 && !queue_await_turn(line, made->owner))
        error = ECANCELED;
    if (error == 0) {
        error = append(out, made, image, format->is_encoded ? (void *)image->pixels : bytes, size);
        /* Nothing that follows half an image could be read. */
        if (error != 0 && error != ECANCELED)
            queue_stop(line);
    }
    free(bytes);
    return error;
}

bool target_write(target *out, queue *line, product *made, const odct_result *result)
{
    const target_kind kind = out->asked->kind;
    if (kind == TARGET_NONE || made->is_kept)
        return true;
    if (made->rival && !queue_take_over(line, made)) {
        job_fail(made->owner,
                 cli_format("%s is already the output of %s", made->path, made->rival));
        return false;
    }
    job *done = made->owner;
    if (done->must_shrink && made->size >= done->size) {
        made->size = done->size;
        made->is_kept = true;
        return true;
    }
    if (out->asked->dry_run || kind == TARGET_IN_PLACE) {
        made->is_written = out->asked->dry_run || in_place_write(done, result);
        return made->is_written;
    }
    const picture image = {.pixels = result->pixels,
                           .size = result->size,
                           .shape = &result->shape,
                           .precision = made->owner->precision};
    const int error = kind == TARGET_STREAM || kind == TARGET_ARCHIVE
                          ? write_in_turn(out, line, made, &image)
                          : write_file(out, made, &image);
    const char *output = cli_is_dash(made->path) ? "to standard output" : made->path;
    if (error != 0 && error != ECANCELED)
        job_fail(made->owner, cli_format("cannot write %s: %s", output, strerror(error)));
    made->is_written = error == 0;
    return error == 0;
}
