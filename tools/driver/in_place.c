/* A file is known by its identity, so that no spelling of a path and no link can have it turned
 * twice. Its size and time count too, since a new file may get the inode of one that is gone. */
#include "in_place.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "tools/text.h"

static char *key_of(const struct stat *status)
{
    return cli_format("%s %jd %jd.%ld", cli_identify(status).text, (intmax_t)status->st_size,
                      (intmax_t)status->st_mtim.tv_sec, status->st_mtim.tv_nsec);
}

/* Returns the file's entry, from malloc(), or NULL. */
static char *find(in_place *book, const struct stat *status)
{
    char *key = key_of(status);
    pthread_mutex_lock(&book->lock);
    char *entry = cli_ledger_find(&book->files, key);
    pthread_mutex_unlock(&book->lock);
    free(key);
    return entry;
}

static void add(in_place *book, const struct stat *status, char mark, const char *path)
{
    char *key = key_of(status), *entry = cli_format("%c%s", mark, path);
    pthread_mutex_lock(&book->lock);
    cli_ledger_add(&book->files, key, entry);
    pthread_mutex_unlock(&book->lock);
    free(entry);
    free(key);
}

static void count_links(in_place *book, int64_t change)
{
    pthread_mutex_lock(&book->lock);
    book->links_left += (uint64_t)change;
    pthread_mutex_unlock(&book->lock);
}

/* Returns false with errno. */
static bool locate(const char *path, replacement *next)
{
    if (lstat(path, &next->old) != 0)
        return false;
    next->path = S_ISLNK(next->old.st_mode) ? realpath(path, NULL) : strdup(path);
    return next->path && (!S_ISLNK(next->old.st_mode) || lstat(next->path, &next->old) == 0);
}

void in_place_check(in_place *book, job *next)
{
    const cli_input *input = &next->input;
    if (input->archive || input->is_stream) {
        job_fail(next, cli_format("%s cannot be replaced; give -o in place of --in-place",
                                  input->archive ? "a member of an archive" : "a stream"));
        return;
    }
    replacement *own = next->replacing = cli_need(calloc(1, sizeof *own));
    if (!locate(input->path, own)) {
        job_fail(next, cli_format("%s", strerror(errno)));
        return;
    }
    char *first = find(book, &own->old);
    if (first) {
        next->outcome = JOB_SKIPPED;
        next->products->is_kept = true;
        next->message = cli_format("skipped: the same file as %s", first + 1);
    } else {
        add(book, &own->old, '=', own->path);
    }
    free(first);
}

bool in_place_write(job *done, const odct_result *result)
{
    char *refusal = replacement_write(done->replacing, result->pixels, result->size);
    if (refusal)
        job_fail(done, refusal);
    return !refusal;
}

/* If the job's name is a further hard link to a file that has been replaced, it follows. */
static char *follow_first_name(in_place *book, const replacement *own)
{
    char *first = find(book, &own->old), *refusal = NULL;
    struct stat now;
    if (*first == '+' && lstat(own->path, &now) == 0 && cli_same_file(&now, &own->old)) {
        refusal = replacement_link(own, first + 1);
        count_links(book, refusal ? 0 : -1);
    }
    free(first);
    return refusal;
}

static char *replace(in_place *book, replacement *own)
{
    add(book, &own->made, '=', own->path);
    char *refusal = replacement_finish(own);
    if (!refusal && own->old.st_nlink > 1) {
        add(book, &own->old, '+', own->path);
        count_links(book, (int64_t)own->old.st_nlink - 1);
    }
    return refusal;
}

void in_place_finish(in_place *book, job *done)
{
    char *refusal = NULL;
    if (done->outcome == JOB_SKIPPED)
        refusal = follow_first_name(book, done->replacing);
    else if (done->products->is_written)
        refusal = replace(book, done->replacing);
    if (refusal) {
        done->products->is_written = done->products->is_kept = false;
        job_fail(done, refusal);
    }
}

void in_place_close(in_place *book)
{
    if (book->links_left == 1)
        cli_complain("1 hard link that is not among the inputs still leads to an old file");
    else if (book->links_left > 1)
        cli_complain("%" PRIu64 " hard links that are not among the inputs still lead to old files",
                     book->links_left);
    cli_ledger_clear(&book->files);
    pthread_mutex_destroy(&book->lock);
}
