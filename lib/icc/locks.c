/* The locks of Little CMS and of the cache, and the library's context of Little CMS. */
#include "icc/locks.h"

#include <pthread.h>

static pthread_mutex_t lcms_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER;

static void before_fork(void)
{
    pthread_mutex_lock(&lcms_lock);
    pthread_mutex_lock(&cache_lock);
}

static void after_fork(void)
{
    pthread_mutex_unlock(&cache_lock);
    pthread_mutex_unlock(&lcms_lock);
}

static void follow_forks(void)
{
    pthread_atfork(before_fork, after_fork, after_fork);
}

static void take(pthread_mutex_t *lock)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, follow_forks);
    pthread_mutex_lock(lock);
}

cmsContext odct_lcms_enter(void)
{
    static cmsContext context;
    take(&lcms_lock);
    if (!context)
        context = cmsCreateContext(NULL, NULL);
    return context;
}

void odct_lcms_leave(void)
{
    pthread_mutex_unlock(&lcms_lock);
}

void odct_icc_cache_lock(void)
{
    take(&cache_lock);
}

void odct_icc_cache_unlock(void)
{
    pthread_mutex_unlock(&cache_lock);
}
