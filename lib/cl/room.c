/* Whether the process's limits leave room to look for devices. */
#include "cl/room.h"

#include "util/numbers.h"
#include "util/pool.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

/* PoCL starts a thread for each processor, each with a stack, a heap and buffers of its own. A
 * GPU's driver reserves gigabytes of addresses, and has a few threads and many open files. */
#define DRIVER_ADDRESSES (16 * ODCT_GIB)
#define THREAD_ADDRESSES (128 * ODCT_MIB)
enum { DRIVER_THREADS = 8, DRIVER_FILES = 128 };

static bool allows(struct rlimit limit, uint64_t amount)
{
    return limit.rlim_cur == RLIM_INFINITY || limit.rlim_cur >= amount;
}

static void *pass_through(void *fence)
{
    pthread_mutex_lock(fence);
    pthread_mutex_unlock(fence);
    return NULL;
}

/* Limits on threads count other processes too, and come from several places. Only trying tells. */
static bool can_start(size_t count)
{
    pthread_t *threads = calloc(count, sizeof *threads);
    pthread_mutex_t fence = PTHREAD_MUTEX_INITIALIZER;
    size_t started = 0;
    pthread_mutex_lock(&fence);
    while (threads && started < count && odct_thread_start(&threads[started], pass_through, &fence))
        started++;
    pthread_mutex_unlock(&fence);
    for (size_t i = 0; i < started; i++)
        pthread_join(threads[i], NULL);
    free(threads);
    return started == count;
}

static size_t online_processors(void)
{
    const long online = sysconf(_SC_NPROCESSORS_ONLN);
    return (size_t)ODCT_MAX(online, 1);
}

bool odct_cl_has_memory_and_files(void)
{
    const uint64_t addresses = DRIVER_ADDRESSES + online_processors() * THREAD_ADDRESSES;
    struct rlimit space, data, files;
    return getrlimit(RLIMIT_AS, &space) == 0 && getrlimit(RLIMIT_DATA, &data) == 0 &&
           getrlimit(RLIMIT_NOFILE, &files) == 0 && allows(space, addresses) &&
           allows(data, addresses) && allows(files, DRIVER_FILES);
}

bool odct_cl_has_threads(void)
{
    /* The pool may start its own meanwhile, hence twice as many. */
    return can_start(2 * online_processors() + DRIVER_THREADS);
}
