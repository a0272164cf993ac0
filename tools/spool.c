/* A log whose start moves to a temporary file as it grows. */
#include "spool.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "text.h"

enum { RESIDENT_BYTES = 1 << 19 };

static bool open_file(cli_spool *spool)
{
    const char *folder = getenv("TMPDIR");
    char *name = cli_format("%s/octodct-XXXXXX", folder && *folder ? folder : "/tmp");
    spool->file = mkstemp(name);
    spool->has_file = spool->file >= 0;
    if (spool->has_file)
        unlink(name);
    free(name);
    return spool->has_file;
}

static void store_tail(cli_spool *spool)
{
    const size_t size = (size_t)(spool->size - spool->stored);
    if ((spool->has_file || open_file(spool)) &&
        pwrite(spool->file, spool->tail, size, (off_t)spool->stored) == (ssize_t)size)
        spool->stored = spool->size;
    else
        spool->stays_in_memory = true;
}

void cli_spool_append(cli_spool *spool, const void *bytes, size_t size)
{
    if (spool->size - spool->stored >= RESIDENT_BYTES && !spool->stays_in_memory)
        store_tail(spool);
    const size_t used = (size_t)(spool->size - spool->stored);
    if (!spool->tail || used + size > spool->capacity) {
        spool->capacity = 2 * (used + size) + 1;
        spool->tail = cli_need(realloc(spool->tail, spool->capacity));
    }
    memcpy(spool->tail + used, bytes, size);
    spool->size += size;
}

void cli_spool_read(const cli_spool *spool, uint64_t offset, void *bytes, size_t size)
{
    size_t early = 0;
    if (offset < spool->stored) {
        early = spool->stored - offset < size ? (size_t)(spool->stored - offset) : size;
        errno = EIO;
        if (pread(spool->file, bytes, early, (off_t)offset) != (ssize_t)early)
            cli_fail("cannot read a temporary file: %s", strerror(errno));
    }
    if (early < size)
        memcpy((char *)bytes + early, spool->tail + (offset + early - spool->stored), size - early);
}

void cli_spool_clear(cli_spool *spool)
{
    if (spool->has_file)
        close(spool->file);
    free(spool->tail);
    *spool = (cli_spool){0};
}
