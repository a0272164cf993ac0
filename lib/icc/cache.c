/* The cache of profiles: a short list, with the one that was used last at its front. Profiles are
 * built one at a time under the lock of Little CMS, so threads that meet a new one together build
 * it once, and those that look for a known one do not wait. */
#include "icc/cache.h"

#include "icc/locks.h"
#include "icc/transform.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

size_t odct_icc_tables_limit = 256 << 20;

static atomic_size_t all_tables; /* The bytes of all tables, in the cache or not. */

static odct_icc *list[ODCT_ICC_CACHE_COUNT];
static size_t count, held; /* The list's profiles, and their bytes with those of their tables. */

void odct_icc_release(odct_icc *icc)
{
    if (!icc || --icc->users)
        return;
    all_tables -= icc->tables.size;
    free(icc->tables.bytes);
    free(icc);
}

/* Moves the profiles before `place` back by one, over whatever is there. */
static void put_first(odct_icc *icc, size_t place)
{
    for (; place > 0; place--)
        list[place] = list[place - 1];
    list[0] = icc;
    icc->users++;
}

static odct_icc *look_up(const uint8_t *bytes, size_t size)
{
    odct_icc *found = NULL;
    odct_icc_cache_lock();
    for (size_t i = 0; i < count && !found; i++) {
        if (list[i]->size == size && !memcmp(list[i]->bytes, bytes, size)) {
            found = list[i];
            put_first(found, i);
        }
    }
    odct_icc_cache_unlock();
    return found;
}

static void insert(odct_icc *icc)
{
    odct_icc_cache_lock();
    held += icc->size + icc->tables.size;
    while (count == ODCT_ICC_CACHE_COUNT || (count && held > ODCT_ICC_CACHE_SIZE)) {
        odct_icc *oldest = list[--count];
        held -= oldest->size + oldest->tables.size;
        odct_icc_release(oldest);
    }
    put_first(icc, count++);
    odct_icc_cache_unlock();
}

/* Sets the state and the tables. Returns false without memory, which Little CMS tells from a broken
 * profile only by `errno`. */
static bool examine(cmsContext context, odct_icc *icc)
{
    errno = 0;
    cmsHTRANSFORM transform =
        odct_transform_create(context, icc->bytes, icc->size, ODCT_TRANSFORM_BYTES);
    odct_status status = ODCT_OK;
    if (!transform) {
        icc->state = ODCT_ICC_BROKEN;
    } else if (all_tables >= odct_icc_tables_limit) {
        icc->state = ODCT_ICC_CROWDED;
    } else {
        status = odct_build_tables(context, icc->bytes, icc->size, transform, &icc->tables);
        icc->state = status == ODCT_OK ? ODCT_ICC_HAS_TABLES : ODCT_ICC_UNMATCHED;
        all_tables += icc->tables.size;
    }
    const bool lacks_memory = status == ODCT_ERR_MEMORY || errno == ENOMEM;
    if (transform)
        cmsDeleteTransform(transform);
    return !lacks_memory;
}

static odct_icc *build(cmsContext context, const uint8_t *bytes, size_t size)
{
    static uint64_t last_number;
    odct_icc *icc = calloc(1, sizeof *icc + size);
    if (!icc)
        return NULL;
    icc->users = 1;
    icc->number = ++last_number;
    icc->size = size;
    memcpy(icc->bytes, bytes, size);
    if (!examine(context, icc)) {
        odct_icc_release(icc);
        return NULL;
    }
    if (icc->state != ODCT_ICC_CROWDED)
        insert(icc);
    return icc;
}

odct_icc *odct_icc_find(const uint8_t *bytes, size_t size)
{
    odct_icc *icc = look_up(bytes, size);
    if (icc)
        return icc;
    cmsContext context = odct_lcms_enter();
    icc = look_up(bytes, size);
    if (!icc && context)
        icc = build(context, bytes, size);
    odct_lcms_leave();
    return icc;
}
