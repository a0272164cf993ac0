/* Writes to a hidden name in the final folder, then renames. A thread that waits for signals
 * removes what is unfinished: unlike a handler it can take locks, and an OpenCL driver cannot
 * replace it. */
#include "draft.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "paths.h"
#include "tools/progress.h"
#include "tools/text.h"

/* Shared by the threads that are creating a file, and taken for good when the process ends. */
static pthread_rwlock_t creating = PTHREAD_RWLOCK_INITIALIZER;
static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static draft *open_drafts;
static sigset_t watched;
static long process_id;

/* No draft can be opened or published afterwards. */
static void remove_drafts(void)
{
    if (getpid() != process_id) /* This is a child that an OpenCL driver has forked. */
        return;
    pthread_rwlock_wrlock(&creating);
    pthread_mutex_lock(&list_lock);
    for (const draft *file = open_drafts; file; file = file->next)
        unlink(file->temporary);
}

static void *remove_drafts_on_signal(void *unused)
{
    int number;
    if (sigwait(&watched, &number) != 0)
        return unused;

    remove_drafts();
    /* A thread that holds the lock may be stuck on a full pipe. */
    if (ftrylockfile(stderr) == 0)
        cli_progress_clear();

    /* Dying of the signal tells a shell to stop its script as well. */
    signal(number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &watched, NULL);
    raise(number);
    return unused;
}

void draft_watch_signals(void)
{
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP};
    sigemptyset(&watched);
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++) {
        struct sigaction action;
        /* What nohup(1) or a shell has set to be ignored stays so. */
        if (sigaction(endings[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&watched, endings[i]);
    }

    process_id = getpid();
    atexit(remove_drafts);

    pthread_t thread;
    pthread_sigmask(SIG_BLOCK, &watched, NULL);
    const int error = pthread_create(&thread, NULL, remove_drafts_on_signal, NULL);
    if (error != 0)
        cli_fail("cannot start a thread: %s", strerror(error));
    pthread_detach(thread);
}

/* fopen() makes one system call less than open() and fdopen(), but takes no permissions. */
static FILE *create_file(const char *path, mode_t existing)
{
    if (existing == 0)
        return fopen(path, "wbxe");
    const int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, existing & 0777);
    if (fd < 0)
        return NULL;
    /* A replaced file keeps its permissions whatever the umask, where the file system has any. */
    fchmod(fd, existing & 0777);
    FILE *stream = fdopen(fd, "wb");
    if (!stream) {
        close(fd);
        unlink(path);
        errno = ENOMEM;
    }
    return stream;
}

/* Creates and lists the temporary file. Returns 0 or an errno value. */
static int create(draft *file, mode_t existing)
{
    pthread_rwlock_rdlock(&creating);
    file->stream = create_file(file->temporary, existing);
    const int error = file->stream ? 0 : errno;
    if (file->stream) {
        pthread_mutex_lock(&list_lock);
        file->next = open_drafts;
        open_drafts = file;
        pthread_mutex_unlock(&list_lock);
    }
    pthread_rwlock_unlock(&creating);
    return error;
}

static void forget(draft *file)
{
    pthread_mutex_lock(&list_lock);
    draft **link = &open_drafts;
    while (*link != file)
        link = &(*link)->next;
    *link = file->next;
    pthread_mutex_unlock(&list_lock);
    free(file->temporary);
}

/* The name is not built on the final one, which may be as long as a name can be. */
static char *name_beside(const char *path)
{
    static atomic_ulong serial;
    return cli_format("%.*s.octodct-%ld-%lu.tmp", (int)folder_length(path), path, process_id,
                      serial++);
}

int draft_open(draft *file, const char *path, mode_t existing)
{
    *file = (draft){0};
    if (existing != 0 && !S_ISREG(existing)) {
        file->stream = fopen(path, "wb");
        return file->stream ? 0 : errno;
    }

    int error;
    do {
        free(file->temporary);
        file->temporary = name_beside(path);
        error = create(file, existing);
    } while (error == EEXIST);
    if (error != 0)
        free(file->temporary);
    return error;
}

int draft_close(draft *file, int error)
{
    return fclose(file->stream) != 0 && error == 0 ? errno : error;
}

int draft_publish(draft *file, const char *path, int error)
{
    if (!file->temporary)
        return error;

    if (error == 0 && rename(file->temporary, path) != 0)
        error = errno;
    if (error != 0)
        unlink(file->temporary);
    forget(file);
    return error;
}

int draft_link(const char *file, const char *path)
{
    pthread_rwlock_rdlock(&creating); /* A signal then waits until the hidden name is gone. */
    int error;
    do {
        char *temporary = name_beside(path);
        error = link(file, temporary) == 0 ? 0 : errno;
        if (error == 0 && rename(temporary, path) != 0) {
            error = errno;
            unlink(temporary);
        }
        free(temporary);
    } while (error == EEXIST);
    pthread_rwlock_unlock(&creating);
    return error;
}

int make_parents(const char *path)
{
    char *copy = cli_need(strdup(path));
    int error = 0;
    for (char *slash = strchr(copy + 1, '/'); slash && !error; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(copy, 0777) != 0 && errno != EEXIST)
            error = errno;
        *slash = '/';
    }
    free(copy);
    return error;
}
