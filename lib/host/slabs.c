/* Decoding one image on several threads. */
#include "host/slabs.h"

#include "jpeg/slabs.h"
#include "util/numbers.h"

#include <stdatomic.h>

enum { MAX_SLABS = 128 };

typedef struct stack {
    const odct_header *header;
    const odct_pixel_request *request;
    odct_slab slabs[MAX_SLABS];
    atomic_bool has_failed;
} stack;

static void decode_one(void *argument, size_t i)
{
    stack *all = argument;
    if (!all->has_failed && !odct_decode_slab(all->header, all->request, &all->slabs[i]))
        all->has_failed = true;
}

bool odct_decode_in_slabs(const odct_header *header, odct_pixel_request *request, odct_pool *pool,
                          size_t most)
{
    stack all = {.header = header, .request = request};
    const size_t count = odct_cut_slabs(header, all.slabs, ODCT_MIN(most, MAX_SLABS));
    if (count < 2)
        return false;
    odct_pool_for(pool, count, 1, decode_one, &all);
    request->consumed = all.slabs[count - 1].consumed;
    return !all.has_failed;
}
