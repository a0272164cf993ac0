/* A rename can reach the disk before the data does, and a crash would then leave an empty file for
 * the original. So each new file is synced first. The files of a batch are on their way together by
 * then, and the threads' syncs share the file system's commits. The folder needs no sync, since a
 * rename that is lost leaves the original. */
#include "replace.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "tools/text.h"

#define ACCESS_LIST "system.posix_acl_access"

/* Returns 0 or an errno value. A security label can be right already, and yet not ours to set. */
static int copy_attribute(const char *path, int fd, const char *name, char *value)
{
    char *present = value + XATTR_SIZE_MAX;
    const ssize_t size = getxattr(path, name, value, XATTR_SIZE_MAX);
    if (size < 0)
        return errno;
    if (fgetxattr(fd, name, present, XATTR_SIZE_MAX) == size &&
        !memcmp(value, present, (size_t)size))
        return 0;
    return fsetxattr(fd, name, value, (size_t)size, 0) == 0 ? 0 : errno;
}

static int copy_attributes(const char *path, int fd)
{
    /* The folder may have given the new file a list that the old one does not have. */
    fremovexattr(fd, ACCESS_LIST);
    ssize_t size = listxattr(path, NULL, 0);
    if (size <= 0)
        return size == 0 || errno == ENOTSUP ? 0 : errno;
    char *names = cli_need(malloc(XATTR_LIST_MAX + 2 * XATTR_SIZE_MAX));
    size = listxattr(path, names, XATTR_LIST_MAX);
    int error = size < 0 ? errno : 0;
    for (const char *name = names; !error && name < names + size; name += strlen(name) + 1)
        error = copy_attribute(path, fd, name, names + XATTR_LIST_MAX);
    free(names);
    return error;
}

/* Returns 0, or an errno value with what it could not keep in `lost`. A change of owner can clear
 * attributes and bits of the mode, so it comes first. */
static int copy_status(replacement *next, int fd, const char **lost)
{
    const struct stat *old = &next->old;
    struct stat *made = &next->made;
    *lost = "keep its owner";
    if (fstat(fd, made) != 0 || ((made->st_uid != old->st_uid || made->st_gid != old->st_gid) &&
                                 fchown(fd, old->st_uid, old->st_gid) != 0))
        return errno;
    *lost = "keep its extended attributes";
    const int error = copy_attributes(next->path, fd);
    if (error != 0)
        return error;
    *lost = "keep its mode";
    if (fchmod(fd, old->st_mode & 07777) != 0 && made->st_mode != old->st_mode)
        return errno;
    *lost = "keep its times";
    const struct timespec times[] = {old->st_atim, old->st_mtim};
    return futimens(fd, times) == 0 && fstat(fd, made) == 0 ? 0 : errno;
}

static char *explain(const char *attempt, int error)
{
    return error ? cli_format("not replaced: cannot %s: %s", attempt, strerror(error)) : NULL;
}

char *replacement_write(replacement *next, const void *bytes, size_t size)
{
    const char *attempt = "write the new file";
    int error = draft_open(&next->file, next->path, S_IFREG | S_IRUSR | S_IWUSR);
    if (error != 0)
        return explain(attempt, error);
    FILE *stream = next->file.stream;
    setvbuf(stream, NULL, _IONBF, 0);
    error =
        fwrite(bytes, size, 1, stream) == 1 ? copy_status(next, fileno(stream), &attempt) : errno;
    if (error == 0) {
        attempt = "write the new file";
        sync_file_range(fileno(stream), 0, 0, SYNC_FILE_RANGE_WRITE);
    }
    error = draft_close(&next->file, error);
    if (error != 0)
        draft_publish(&next->file, next->path, error);
    return explain(attempt, error);
}

/* The file is opened again, since the batches of all threads have more files than may be open. */
static int sync_file(const char *path)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return errno;
    const int error = fsync(fd) == 0 ? 0 : errno;
    close(fd);
    return error;
}

static bool is_same_time(struct timespec a, struct timespec b)
{
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

/* The time of the last change of status does not count for a file that is losing its other names.
 */
static bool is_unchanged(const replacement *next, bool heeds_status)
{
    const struct stat *old = &next->old;
    struct stat now;
    return lstat(next->path, &now) == 0 && now.st_dev == old->st_dev && now.st_ino == old->st_ino &&
           now.st_size == old->st_size && is_same_time(now.st_mtim, old->st_mtim) &&
           (!heeds_status || is_same_time(now.st_ctim, old->st_ctim));
}

static char *say_changed(void)
{
    return cli_format("not replaced: another program has changed it meanwhile");
}

char *replacement_finish(replacement *next)
{
    const int error = sync_file(next->file.temporary);
    if (error == 0 && !is_unchanged(next, true)) {
        draft_publish(&next->file, next->path, ECANCELED);
        return say_changed();
    }
    return explain("store the new file", draft_publish(&next->file, next->path, error));
}

char *replacement_link(const replacement *next, const char *first)
{
    return is_unchanged(next, false)
               ? explain("link to the new file", draft_link(first, next->path))
               : say_changed();
}
