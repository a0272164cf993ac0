/* Decides which call fails. */
#include "injection.h"

#include <pthread.h>
#include <stddef.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static fault planned;
static bool armed;
static long calls;
static const char *first_struck;

void fault_arm(fault plan)
{
    pthread_mutex_lock(&lock);
    planned = plan;
    armed = true;
    calls = 0;
    first_struck = NULL;
    pthread_mutex_unlock(&lock);
}

const char *fault_disarm(void)
{
    pthread_mutex_lock(&lock);
    armed = false;
    const char *struck = first_struck;
    pthread_mutex_unlock(&lock);
    return struck;
}

bool fault_is_armed(void)
{
    pthread_mutex_lock(&lock);
    const bool is_armed = armed;
    pthread_mutex_unlock(&lock);
    return is_armed;
}

bool fault_strikes(fault_kind kind, const char *call)
{
    bool strikes = false;
    pthread_mutex_lock(&lock);
    if (armed && kind == planned.kind) {
        if (++calls == planned.nth)
            first_struck = call;
        strikes = calls == planned.nth || (first_struck && planned.lasting);
    }
    pthread_mutex_unlock(&lock);
    return strikes;
}
