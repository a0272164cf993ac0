/* Writes tar archives. */
#include "tar.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "inputs/libarchive.h"
#include "text.h"

bool cli_names_tar(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, ".tar") == 0;
}

#ifdef HAVE_LIBARCHIVE
enum { COPY_BLOCK = 1 << 15 };

cli_tar *cli_tar_create(FILE *stream, const char **problem)
{
    cli_tar *tar = cli_need(LATE(archive_write_new)());
    /* GNU's format holds names of any length and any bytes. */
    if (LATE(archive_write_set_format_gnutar)(tar) == ARCHIVE_OK &&
        LATE(archive_write_set_bytes_per_block)(tar, 0) == ARCHIVE_OK &&
        LATE(archive_write_open_FILE)(tar, stream) == ARCHIVE_OK)
        return tar;
    *problem = "libarchive cannot start an archive";
    LATE(archive_free)(tar);
    return NULL;
}

static int last_error(cli_tar *tar)
{
    return LATE(archive_errno)(tar) > 0 ? LATE(archive_errno)(tar) : EIO;
}

static int write_header(cli_tar *tar, const char *name, uint64_t size, time_t modified)
{
    struct archive_entry *entry = cli_need(LATE(archive_entry_new)());
    LATE(archive_entry_copy_pathname)(entry, name);
    LATE(archive_entry_set_mode)(entry, AE_IFREG | 0644);
    LATE(archive_entry_set_size)(entry, (la_int64_t)size);
    LATE(archive_entry_set_mtime)(entry, modified, 0);
    const bool written = LATE(archive_write_header)(tar, entry) >= ARCHIVE_WARN;
    LATE(archive_entry_free)(entry);
    return written ? 0 : last_error(tar);
}

static int write_data(cli_tar *tar, const char *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        const la_ssize_t step = LATE(archive_write_data)(tar, bytes + done, size - done);
        if (step <= 0)
            return last_error(tar);
        done += (size_t)step;
    }
    return 0;
}

int cli_tar_add(cli_tar *tar, const char *name, const void *bytes, size_t size)
{
    const int error = write_header(tar, name, size, time(NULL));
    return error != 0 ? error : write_data(tar, bytes, size);
}

int cli_tar_copy(cli_tar *tar, const char *name, const char *source, uint64_t offset, uint64_t size,
                 time_t modified)
{
    const int fd = open(source, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (fd < 0)
        return errno;
    int error = write_header(tar, name, size, modified);
    for (uint64_t done = 0; error == 0 && done < size;) {
        char block[COPY_BLOCK];
        const size_t wanted = size - done < sizeof block ? (size_t)(size - done) : sizeof block;
        const ssize_t got = pread(fd, block, wanted, (off_t)(offset + done));
        if (got <= 0) {
            error = got < 0 ? errno : EIO;
            break;
        }
        error = write_data(tar, block, (size_t)got);
        done += (uint64_t)got;
    }
    close(fd);
    return error;
}

int cli_tar_close(cli_tar *tar)
{
    return LATE(archive_free)(tar) == ARCHIVE_OK ? 0 : EIO;
}

#else
/* No archive is ever open, so only the first of these is called. */

cli_tar *cli_tar_create(FILE *stream, const char **problem)
{
    (void)stream;
    *problem = CLI_NO_LIBARCHIVE;
    return NULL;
}

int cli_tar_add(cli_tar *tar, const char *name, const void *bytes, size_t size)
{
    (void)tar, (void)name, (void)bytes, (void)size;
    return ENOSYS;
}

int cli_tar_copy(cli_tar *tar, const char *name, const char *source, uint64_t offset, uint64_t size,
                 time_t modified)
{
    (void)tar, (void)name, (void)source, (void)offset, (void)size, (void)modified;
    return ENOSYS;
}

int cli_tar_close(cli_tar *tar)
{
    (void)tar;
    return ENOSYS;
}
#endif
