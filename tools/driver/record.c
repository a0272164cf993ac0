/* A log to which any number of runs append, with one write() for each entry. They hold a shared
 * lock on it. A run that finds it much grown drops the outdated entries on a thread of its own, and
 * replaces the log at the end if no other run has it open. */
#include "record.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "draft.h"
#include "entries.h"
#include "tools/inputs.h"
#include "tools/text.h"

/* The header is this text, 16 hexadecimal digits and a NUL byte. */
#define SIGNATURE "octodct record 1 "
enum { HEADER_SIZE = sizeof SIGNATURE + 16 };

/* The log is compacted once it has doubled since the last time, and grown by this many bytes. */
enum { MIN_GROWTH = 1 << 16 };

struct record {
    char *folder, *path;
    bool may_create;
    entries known; /* For record_find(). */

    pthread_mutex_t opening;
    atomic_bool has_tried_opening, has_complained;
    int log; /* Open for appending, or -1. */

    bool is_compacting;
    pthread_t compactor;
    off_t old_size; /* The log's bytes that the compactor reads. */
    draft compacted;
    int compactor_error;
};

/* ---- The format ------------------------------------------------------------------------------ */

static void format_header(char *text, off_t compacted_size)
{
    snprintf(text, HEADER_SIZE, SIGNATURE "%016" PRIx64, (uint64_t)compacted_size);
}

/* Returns false unless the file is a record of this version. */
static bool read_header(int fd, uint64_t *compacted_size)
{
    char text[HEADER_SIZE + 1] = {0};
    if (pread(fd, text, HEADER_SIZE, 0) != HEADER_SIZE ||
        memcmp(text, SIGNATURE, strlen(SIGNATURE)) != 0)
        return false;
    *compacted_size = strtoull(text + strlen(SIGNATURE), NULL, 16);
    return true;
}

/* A link in the record's place is not followed, and a pipe is not waited for. */
static int open_log(const record *book, int flags)
{
    return open(book->path, flags | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0666);
}

/* ---- Reading --------------------------------------------------------------------------------- */

static bool open_entries(const record *book, entries *from)
{
    uint64_t compacted_size;
    const int fd = open_log(book, O_RDONLY);
    if (fd >= 0 && read_header(fd, &compacted_size))
        from->stream = cli_need(fdopen(fd, "rb"));
    else if (fd >= 0)
        close(fd);
    return from->stream;
}

record_match record_find(record *book, const char *path, const struct stat *status, origin *made)
{
    if (!S_ISREG(status->st_mode) || !(book->known.stream || open_entries(book, &book->known)))
        return RECORD_UNKNOWN;
    return entries_find(&book->known, path + strlen(book->folder), status, made);
}

/* ---- Compacting ------------------------------------------------------------------------------ */

static void *compact(void *context)
{
    record *book = context;
    entries from = {0};
    FILE *to = book->compacted.stream;
    book->compactor_error = open_entries(book, &from) && fseeko(to, HEADER_SIZE, SEEK_SET) == 0
                                ? entries_copy_current(&from, book->folder, book->old_size, to)
                                : EIO;
    entries_close(&from);
    return NULL;
}

/* A failure to compact leaves the log as it is, which costs only space. */
static void start_compacting(record *book, const struct stat *status)
{
    if (draft_open(&book->compacted, book->path, status->st_mode) != 0)
        return;
    book->old_size = status->st_size;
    book->is_compacting = pthread_create(&book->compactor, NULL, compact, book) == 0;
    if (!book->is_compacting)
        draft_publish(&book->compacted, book->path, draft_close(&book->compacted, ECANCELED));
}

/* Adds what has been appended meanwhile, and the header. Returns 0 or an errno value. */
static int complete_compacted(const record *book, FILE *to)
{
    char bytes[1 << 16];
    ssize_t got;
    for (off_t at = book->old_size; (got = pread(book->log, bytes, sizeof bytes, at)) > 0;
         at += got)
        if (fwrite(bytes, (size_t)got, 1, to) != 1)
            return EIO;
    format_header(bytes, ftello(to));
    return got == 0 && fseeko(to, 0, SEEK_SET) == 0 && fwrite(bytes, HEADER_SIZE, 1, to) == 1 ? 0
                                                                                              : EIO;
}

/* Whether the open log still has the record's name. */
static bool is_in_place(const record *book, struct stat *status)
{
    struct stat named;
    return fstat(book->log, status) == 0 && lstat(book->path, &named) == 0 &&
           cli_same_file(status, &named);
}

static void finish_compacting(record *book)
{
    pthread_join(book->compactor, NULL);
    struct stat status;
    int error = book->compactor_error;
    if (error == 0 && !(flock(book->log, LOCK_EX | LOCK_NB) == 0 && is_in_place(book, &status)))
        error = EBUSY;
    if (error == 0)
        error = complete_compacted(book, book->compacted.stream);
    draft_publish(&book->compacted, book->path, draft_close(&book->compacted, error));
}

/* ---- Appending ------------------------------------------------------------------------------- */

/* The functions below return NULL, or why they failed. */

static const char *append(const record *book, const char *bytes, size_t size)
{
    const ssize_t written = write(book->log, bytes, size);
    return written == (ssize_t)size ? NULL : strerror(written < 0 ? errno : ENOSPC);
}

/* The file is examined by name, since a network file system may date it only as it is closed. */
static const char *append_entry(const record *book, const char *name, const char *file, origin made)
{
    struct stat status;
    char text[ENTRY_SIZE];
    if (stat(file, &status) != 0)
        return strerror(errno);
    return append(book, text, entry_format(text, name, &status, made));
}

/* Gives a new log its header, and readies an old one for more entries. */
static const char *prepare_log(record *book, const struct stat *status, bool is_alone)
{
    if (!S_ISREG(status->st_mode))
        return "it is not a regular file";
    if (status->st_size == 0) {
        char header[HEADER_SIZE];
        format_header(header, 0);
        return append(book, header, sizeof header);
    }
    uint64_t compacted_size;
    if (!read_header(book->log, &compacted_size))
        return "it is damaged, or from a later release";

    /* A full disk or a crash can leave the last entry without its end. */
    char last;
    if (pread(book->log, &last, 1, status->st_size - 1) != 1 || last != '\0')
        return append(book, "", 1);
    if (is_alone && (uint64_t)status->st_size > 2 * compacted_size + MIN_GROWTH)
        start_compacting(book, status);
    return NULL;
}

static const char *start_appending(record *book)
{
    enum { MAX_ATTEMPTS = 8 };
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        book->log = open_log(book, O_RDWR | O_APPEND | (book->may_create ? O_CREAT : 0));
        if (book->log < 0)
            return book->may_create ? strerror(errno) : NULL;

        /* Where the file system has no locks, no run is ever alone, and so none compacts. */
        const bool is_alone = flock(book->log, LOCK_EX | LOCK_NB) == 0;
        if (!is_alone)
            flock(book->log, LOCK_SH);
        struct stat status;
        const bool is_found = is_in_place(book, &status);
        const char *problem = is_found ? prepare_log(book, &status, is_alone) : NULL;
        if (is_found && !problem) {
            flock(book->log, LOCK_SH);
            return NULL;
        }
        close(book->log);
        book->log = -1;
        if (problem)
            return problem;
    }
    return "it keeps being replaced";
}

void record_add(record *book, const char *path, const char *temporary, origin made)
{
    const char *problem = NULL;
    if (!book->has_tried_opening) {
        pthread_mutex_lock(&book->opening);
        if (!book->has_tried_opening)
            problem = start_appending(book);
        book->has_tried_opening = true;
        pthread_mutex_unlock(&book->opening);
    }
    if (book->log >= 0)
        problem = append_entry(book, path + strlen(book->folder), temporary, made);
    if (problem && !atomic_exchange(&book->has_complained, true))
        cli_complain("cannot add to %s: %s; a later run will not know these outputs", book->path,
                     problem);
}

record *record_open(const char *folder, bool may_create)
{
    record *book = cli_need(malloc(sizeof *book));
    *book = (record){.folder = cli_format("%s", folder),
                     .path = cli_format("%s.octodct-record", folder),
                     .may_create = may_create,
                     .opening = PTHREAD_MUTEX_INITIALIZER,
                     .log = -1};
    return book;
}

void record_close(record *book)
{
    if (!book)
        return;
    if (book->is_compacting)
        finish_compacting(book);
    if (book->log >= 0)
        close(book->log);
    entries_close(&book->known);
    pthread_mutex_destroy(&book->opening);
    free(book->folder);
    free(book->path);
    free(book);
}
