/* Spreads a loop over threads, which take one index at a time. */
#include "parallel.h"

#include "tools/text.h"
#include "util/pool.h"

void parallel_for(unsigned threads, size_t count, void (*step)(void *context, size_t index),
                  void *context)
{
    /* This thread works too, and a grain of all indices leaves them to it. */
    odct_pool *pool = cli_need(odct_pool_create(threads > 1 ? threads - 1 : 1));
    odct_pool_for(pool, count, threads > 1 ? 1 : count, step, context);
    odct_pool_destroy(pool);
}
