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
#include <dlfcn.h>
#include <pthread.h>

/* libarchive is loaded when an archive turns up. Linked, it would bring a dozen libraries into
 * every run: they cost a short one 7%, and their libstdc++ keeps some OpenCL drivers from loading.
 */
static void *library;

static void load_library(void)
{
    library = dlopen("libarchive.so.13", RTLD_LAZY);
    if (!library)
        cli_fail("tar archives need libarchive: %s", dlerror());
}

static void *find_function(const char *name)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_library);
    void *function = dlsym(library, name);
    if (!function)
        cli_fail("libarchive lacks %s", name);
    return function;
}

#define LATE(name) (__extension__(__typeof__(name) *) find_function(#name))

/* Members are skipped, so a larger block would be read in vain. */
enum { READ_BLOCK = 2048 };

cli_tar *cli_tar_open(const char *path, const char **problem)
{
    cli_tar *tar = cli_need(LATE(archive_read_new)());
    if (LATE(archive_read_support_format_tar)(tar) == ARCHIVE_OK &&
        LATE(archive_read_open_filename)(tar, path, READ_BLOCK) == ARCHIVE_OK)
        return tar;
    *problem = LATE(archive_errno)(tar) == EACCES ? "cannot read: Permission denied"
                                                  : "not a tar archive, or a compressed one";
    LATE(archive_free)(tar);
    return NULL;
}

bool cli_tar_next(cli_tar *tar, cli_member *member, const char **problem)
{
    struct archive_entry *entry;
    int status;
    /* It warns of names that are not in the locale's encoding, and gives their bytes. */
    while ((status = LATE(archive_read_next_header)(tar, &entry)) == ARCHIVE_OK ||
           status == ARCHIVE_WARN) {
        if (LATE(archive_entry_filetype)(entry) == AE_IFDIR || !LATE(archive_entry_pathname)(entry))
            continue;
        *member = (cli_member){.name = LATE(archive_entry_pathname)(entry),
                               .is_plain = LATE(archive_entry_filetype)(entry) == AE_IFREG &&
                                           !LATE(archive_entry_hardlink)(entry) &&
                                           LATE(archive_entry_sparse_count)(entry) == 0,
                               .offset = (uint64_t)LATE(archive_filter_bytes)(tar, 0),
                               .size = (uint64_t)LATE(archive_entry_size)(entry),
                               .modified = LATE(archive_entry_mtime)(entry)};
        return true;
    }
    if (status != ARCHIVE_EOF)
        *problem = "the archive is damaged or cut short";
    return false;
}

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

int cli_tar_add(cli_tar *tar, const char *name, const void *bytes, size_t size)
{
    struct archive_entry *entry = cli_need(LATE(archive_entry_new)());
    LATE(archive_entry_copy_pathname)(entry, name);
    LATE(archive_entry_set_mode)(entry, AE_IFREG | 0644);
    LATE(archive_entry_set_size)(entry, (la_int64_t)size);
    LATE(archive_entry_set_mtime)(entry, time(NULL), 0);
    bool written = LATE(archive_write_header)(tar, entry) >= ARCHIVE_WARN;
    LATE(archive_entry_free)(entry);
    for (size_t done = 0; written && done < size;) {
        const la_ssize_t step =
            LATE(archive_write_data)(tar, (const char *)bytes + done, size - done);
        written = step > 0;
        done += (size_t)step;
    }
    return written ? 0 : last_error(tar);
}

int cli_tar_close(cli_tar *tar)
{
    return LATE(archive_free)(tar) == ARCHIVE_OK ? 0 : EIO;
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
