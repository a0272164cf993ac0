/* A disk that goes wrong, for LD_PRELOAD. $BAD_DISK names a call, what happens in it, and in which
 * one, as in "fsync kill 3". It can be killed, stall for good, find the disk full from then on, or
 * see the file edited.jpg grow. In any case, renaming a file that has not been synced ends the
 * process. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

enum { MAX_FILES = 1024 };

static _Atomic ino_t synced[MAX_FILES];
static atomic_int synced_count;

/* Returns whether the call is to fail. */
static int goes_wrong(const char *call)
{
    static atomic_int calls;
    const char *plan = getenv("BAD_DISK");
    if (!plan || strncmp(plan, call, strlen(call)) != 0 ||
        ++calls < strtol(strrchr(plan, ' '), NULL, 10))
        return 0;
    if (strstr(plan, "kill"))
        raise(SIGKILL);
    while (strstr(plan, "stall"))
        pause();
    struct stat status;
    if (strstr(plan, "edit") && stat("edited.jpg", &status) == 0)
        return truncate("edited.jpg", status.st_size + 1);
    errno = ENOSPC;
    return 1;
}

EXPORTED int fsync(int fd)
{
    struct stat status;
    if (goes_wrong("fsync") || fstat(fd, &status) != 0)
        return -1;
    synced[synced_count++ % MAX_FILES] = status.st_ino;
    return 0;
}

EXPORTED int rename(const char *old, const char *new)
{
    struct stat status;
    if (goes_wrong("rename") || stat(old, &status) != 0)
        return -1;
    for (int i = 0; i < MAX_FILES; i++)
        if (synced[i] == status.st_ino)
            return renameat(AT_FDCWD, old, AT_FDCWD, new);
    abort();
}
