/* Lists and writes tar archives. Members are not read here: the library's threads read them from
 * their places in the archive. */
#include "tar.h"

#include <errno.h>
#include <string.h>
#include <strings.h>

#include "text.h"

bool cli_names_tar(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, ".tar") == 0;
}

#ifdef HAVE_LIBARCHIVE
#include <archive.h>
#include <archive_entry.h>

/* Members are skipped, so a larger block would be read in vain. */
enum { READ_BLOCK = 2048 };

cli_tar *cli_tar_open(const char *path, const char **problem)
{
    cli_tar *tar = cli_need(archive_read_new());
    if (archive_read_support_format_tar(tar) == ARCHIVE_OK &&
        archive_read_open_filename(tar, path, READ_BLOCK) == ARCHIVE_OK)
        return tar;
    *problem = archive_errno(tar) == EACCES ? "cannot read: Permission denied"
                                            : "not a tar archive, or a compressed one";
    archive_free(tar);
    return NULL;
}

bool cli_tar_next(cli_tar *tar, cli_member *member, const char **problem)
{
    struct archive_entry *entry;
    int status;
    /* It warns of names that are not in the locale's encoding, and gives their bytes. */
    while ((status = archive_read_next_header(tar, &entry)) == ARCHIVE_OK ||
           status == ARCHIVE_WARN) {
        if (archive_entry_filetype(entry) == AE_IFDIR || !archive_entry_pathname(entry))
            continue;
        *member = (cli_member){.name = archive_entry_pathname(entry),
                               .is_plain = archive_entry_filetype(entry) == AE_IFREG &&
                                           !archive_entry_hardlink(entry) &&
                                           archive_entry_sparse_count(entry) == 0,
                               .offset = (uint64_t)archive_filter_bytes(tar, 0),
                               .size = (uint64_t)archive_entry_size(entry),
                               .modified = archive_entry_mtime(entry)};
        return true;
    }
    if (status != ARCHIVE_EOF)
        *problem = "the archive is damaged or cut short";
    return false;
}

cli_tar *cli_tar_create(FILE *stream, const char **problem)
{
    cli_tar *tar = cli_need(archive_write_new());
    /* GNU's format holds names of any length and any bytes. */
    if (archive_write_set_format_gnutar(tar) == ARCHIVE_OK &&
        archive_write_set_bytes_per_block(tar, 0) == ARCHIVE_OK &&
        archive_write_open_FILE(tar, stream) == ARCHIVE_OK)
        return tar;
    *problem = "libarchive cannot start an archive";
    archive_free(tar);
    return NULL;
}

static int last_error(cli_tar *tar)
{
    return archive_errno(tar) > 0 ? archive_errno(tar) : EIO;
}

int cli_tar_add(cli_tar *tar, const char *name, const void *bytes, size_t size)
{
    struct archive_entry *entry = cli_need(archive_entry_new());
    archive_entry_copy_pathname(entry, name);
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    archive_entry_set_size(entry, (la_int64_t)size);
    archive_entry_set_mtime(entry, time(NULL), 0);
    bool written = archive_write_header(tar, entry) >= ARCHIVE_WARN;
    archive_entry_free(entry);
    for (size_t done = 0; written && done < size;) {
        const la_ssize_t step = archive_write_data(tar, (const char *)bytes + done, size - done);
        written = step > 0;
        done += (size_t)step;
    }
    return written ? 0 : last_error(tar);
}

int cli_tar_close(cli_tar *tar)
{
    return archive_free(tar) == ARCHIVE_OK ? 0 : EIO;
}

#else
/* No archive is ever open, so only the first two of these are called. */

cli_tar *cli_tar_open(const char *path, const char **problem)
{
    (void)path;
    *problem = "this octodct was built without libarchive, which tar archives need";
    return NULL;
}

cli_tar *cli_tar_create(FILE *stream, const char **problem)
{
    (void)stream;
    return cli_tar_open(NULL, problem);
}

bool cli_tar_next(cli_tar *tar, cli_member *member, const char **problem)
{
    (void)tar, (void)member, (void)problem;
    return false;
}

int cli_tar_add(cli_tar *tar, const char *name, const void *bytes, size_t size)
{
    (void)tar, (void)name, (void)bytes, (void)size;
    return ENOSYS;
}

int cli_tar_close(cli_tar *tar)
{
    (void)tar;
    return ENOSYS;
}
#endif
