/* Telling a forked child from its parent. */
#include "util/process.h"

#include <pthread.h>
#include <unistd.h>

static pid_t known; /* 0 if forks cannot be followed. */

static void look(void)
{
    known = getpid();
}

static void follow_forks(void)
{
    if (pthread_atfork(NULL, NULL, look) == 0)
        look();
}

pid_t odct_process_id(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, follow_forks);
    return known ? known : getpid();
}
