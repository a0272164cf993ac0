/* Lending host memory. Blocks come in few sizes, so that they can be used again. */
#include "sched/lender.h"

#include "util/clock.h"
#include "util/numbers.h"

#include <stdlib.h>
#include <sys/mman.h>

#define MIN_BLOCK (64 * ODCT_KIB)
#define USUAL_BLOCK (128 * ODCT_MIB)
#define HUGE_PAGE (2 * ODCT_MIB)

/* Loans that come one by one are cut from blocks that grow to this size. */
#define SHARED_BLOCK (16 * ODCT_MIB)
#define MAX_SHARED_LOAN (SHARED_BLOCK / 4)

struct odct_block {
    odct_pinned memory;  /* Without a `buffer` it is ordinary memory. */
    odct_engine *engine; /* The engine that pinned the block. */
    odct_lender *lender;
    atomic_size_t users; /* One for each loan, and one while a cutter has the block. */
    uint64_t spare_since_batch;
    double spare_since;
    odct_block *next;
};

static uint64_t block_size(uint64_t size, uint64_t remaining)
{
    if (size > USUAL_BLOCK)
        return ODCT_ROUND_UP(size, USUAL_BLOCK);
    /* From here on, one huge page costs less than the small ones. */
    if (remaining > HUGE_PAGE / 4 && remaining < HUGE_PAGE)
        return HUGE_PAGE;
    return odct_power_of_two(ODCT_CLAMP(remaining, MIN_BLOCK, USUAL_BLOCK));
}

static void free_blocks(odct_block *list)
{
    while (list) {
        odct_block *block = list;
        const size_t size = block->memory.size;
        list = block->next;
        if (block->engine)
            odct_pinned_destroy(odct_engine_context(block->engine), &block->memory);
        else
            free(block->memory.bytes);
        if (block->engine && block->lender->in_working_set)
            odct_engine_take_back(block->engine, size);
        free(block);
    }
}

static bool pin(odct_block *block, odct_engine *engine, size_t size)
{
    const bool counts = block->lender->in_working_set;
    if (counts && !odct_engine_set_aside(engine, size))
        return false;
    if (odct_pinned_create(odct_engine_context(engine), size, &block->memory, NULL) == ODCT_OK)
        block->engine = engine;
    else if (counts)
        odct_engine_take_back(engine, size);
    return block->engine;
}

/* The first `wanted` bytes are about to be written by one thread. */
static bool allocate(odct_block *block, size_t size, size_t wanted)
{
    block->memory = (odct_pinned){NULL, aligned_alloc(ODCT_MIN(size, HUGE_PAGE), size), size};
    if (!block->memory.bytes)
        return false;
#ifdef MADV_HUGEPAGE
    madvise(block->memory.bytes, size, MADV_HUGEPAGE); /* Only a hint: fewer page faults. */
#endif
#ifdef MADV_POPULATE_WRITE
    /* Likewise. The threads that decode several images take their faults in parallel instead. */
    madvise(block->memory.bytes, wanted, MADV_POPULATE_WRITE);
#else
    (void)wanted;
#endif
    return true;
}

static odct_block *take_spare(odct_lender *lender, const odct_engine *engine, size_t size)
{
    pthread_mutex_lock(&lender->lock);
    odct_block **link = &lender->spare;
    while (*link && ((*link)->memory.size != size || (*link)->engine != engine))
        link = &(*link)->next;
    odct_block *block = *link;
    if (block)
        *link = block->next;
    pthread_mutex_unlock(&lender->lock);
    return block;
}

/* A pinned block if `engine` is given, and otherwise an ordinary one. */
static odct_block *get_block(odct_lender *lender, odct_engine *engine, size_t size, size_t wanted)
{
    odct_block *block = take_spare(lender, engine, size);
    if (block)
        return block;
    block = calloc(1, sizeof *block);
    if (!block)
        return NULL;
    block->lender = lender;
    if (engine ? pin(block, engine, size) : allocate(block, size, wanted))
        return block;
    free(block);
    return NULL;
}

static odct_block *open_block(odct_lender *lender, odct_engine *engine, uint64_t size,
                              uint64_t remaining, bool is_lazy)
{
    const size_t wanted = !is_lazy && size == remaining && size <= USUAL_BLOCK ? (size_t)size : 0;
    const size_t whole = (size_t)block_size(size, remaining);
    odct_block *block = engine ? get_block(lender, engine, whole, 0) : NULL;
    if (!block)
        block = get_block(lender, NULL, whole, wanted);
    if (!block)
        return NULL;
    block->users = 1;
    pthread_mutex_lock(&lender->lock);
    block->next = lender->out;
    lender->out = block;
    lender->lent += whole;
    lender->most_lent = ODCT_MAX(lender->most_lent, lender->lent);
    pthread_mutex_unlock(&lender->lock);
    return block;
}

odct_loan odct_lend_next(odct_lender *lender, odct_cutter *cutter, odct_engine *engine,
                         uint64_t size, uint64_t remaining)
{
    if (size > SIZE_MAX / 2)
        return (odct_loan){0};
    if (!cutter->block || size > cutter->block->memory.size - cutter->used) {
        odct_block_release(cutter->block);
        cutter->block =
            open_block(lender, engine, size, ODCT_MAX(size, remaining), cutter->is_lazy);
        cutter->used = 0;
    }
    if (!cutter->block)
        return (odct_loan){0};
    const odct_loan loan = {cutter->block->memory.bytes + cutter->used, cutter->block};
    cutter->block->users++;
    cutter->used += ODCT_ROUND_UP((size_t)size, ODCT_OUTPUT_ALIGNMENT);
    return loan;
}

/* Sets aside `size` bytes for the loan group, and what its next loans are likely to need, as far as
 * the lender's block has it. Needs `cutter_lock`. */
static void set_aside(odct_loan_group *group, size_t size)
{
    odct_lender *lender = group->lender;
    odct_cutter *cutter = &lender->cutter;
    if (lender->cutter_engine != group->engine) {
        odct_block_release(cutter->block);
        *cutter = (odct_cutter){0};
        lender->cutter_engine = group->engine;
    }
    const size_t to_come = group->expected - ODCT_MIN(group->expected, group->count);
    const uint64_t likely = group->bytes / group->count * to_come / 4 * 3;
    group->rest =
        odct_lend_next(lender, cutter, group->engine, size, ODCT_MIN(lender->cut, SHARED_BLOCK));
    if (!group->rest.block)
        return;
    const size_t more = (size_t)ODCT_MIN(ODCT_MIN(likely, MAX_SHARED_LOAN),
                                         cutter->block->memory.size - cutter->used) /
                        ODCT_OUTPUT_ALIGNMENT * ODCT_OUTPUT_ALIGNMENT;
    cutter->used += more;
    group->left = size + more;
}

/* The cutter takes it back if nothing has been cut after it. Needs `cutter_lock`. */
static void return_rest(odct_loan_group *group)
{
    odct_cutter *cutter = &group->lender->cutter;
    if (cutter->block && group->rest.block == cutter->block &&
        group->rest.bytes + group->left == cutter->block->memory.bytes + cutter->used)
        cutter->used -= group->left;
    odct_block_release(group->rest.block);
    group->rest = (odct_loan){0};
    group->left = 0;
}

odct_loan odct_loan_group_lend(odct_loan_group *group, uint64_t size)
{
    odct_lender *lender = group->lender;
    if (size > MAX_SHARED_LOAN) {
        odct_cutter own = {0};
        const odct_loan loan = odct_lend_next(lender, &own, group->engine, size, size);
        odct_block_release(own.block);
        return loan;
    }
    const size_t room = ODCT_ROUND_UP((size_t)size, ODCT_OUTPUT_ALIGNMENT);
    pthread_mutex_lock(&lender->cutter_lock);
    lender->cut += room;
    group->bytes += room;
    group->count++;
    if (!group->rest.block || room > group->left) {
        return_rest(group);
        set_aside(group, room);
    }
    const odct_loan loan = group->rest;
    if (loan.block) {
        loan.block->users++;
        group->rest.bytes += room;
        group->left -= room;
    }
    pthread_mutex_unlock(&lender->cutter_lock);
    return loan;
}

void odct_loan_group_end(odct_loan_group *group)
{
    pthread_mutex_lock(&group->lender->cutter_lock);
    return_rest(group);
    pthread_mutex_unlock(&group->lender->cutter_lock);
}

odct_loan odct_lend(odct_lender *lender, odct_engine *engine, uint64_t size)
{
    odct_loan_group alone = {.lender = lender, .engine = engine};
    const odct_loan loan = odct_loan_group_lend(&alone, size);
    odct_loan_group_end(&alone);
    return loan;
}

/* Frees the spares that are too old, and those beyond twice the most that was ever out at once,
 * which leaves room for batches whose last blocks differ in size. */
static void trim_and_unlock(odct_lender *lender)
{
    const double now = odct_now();
    odct_block **link = &lender->spare;
    for (uint64_t kept = lender->lent; *link && !lender->is_closed; link = &(*link)->next) {
        kept += (*link)->memory.size;
        if (kept > 2 * lender->most_lent || now - (*link)->spare_since >= ODCT_SPARE_SECONDS ||
            lender->batches - (*link)->spare_since_batch >= ODCT_SPARE_BATCHES)
            break;
    }
    odct_block *surplus = *link;
    *link = NULL;
    if (lender->spare && lender->pool && !lender->is_watching) {
        lender->is_watching = true;
        odct_pool_watch(lender->pool, &lender->decay, ODCT_SPARE_SECONDS / 4.0, NULL);
    }
    pthread_mutex_unlock(&lender->lock);
    free_blocks(surplus);
}

static void decay(void *argument)
{
    odct_lender *lender = argument;
    pthread_mutex_lock(&lender->lock);
    lender->is_watching = false;
    trim_and_unlock(lender);
}

void odct_lender_age(odct_lender *lender)
{
    pthread_mutex_lock(&lender->lock);
    lender->batches++;
    trim_and_unlock(lender);
}

void odct_block_share(odct_block *block, size_t count)
{
    block->users += count;
}

void odct_block_release(odct_block *block)
{
    if (!block || --block->users)
        return;
    odct_lender *lender = block->lender;
    pthread_mutex_lock(&lender->lock);
    odct_block **link = &lender->out;
    while (*link != block)
        link = &(*link)->next;
    *link = block->next;
    lender->lent -= block->memory.size;
    block->spare_since = odct_now();
    block->spare_since_batch = lender->batches;
    block->next = lender->spare;
    lender->spare = block;
    trim_and_unlock(lender);
}

const odct_block *odct_block_if_pinned(const odct_block *block)
{
    return block && block->engine ? block : NULL;
}

bool odct_lender_has_loans(odct_lender *lender)
{
    pthread_mutex_lock(&lender->lock);
    const bool has_loans = lender->out != NULL;
    pthread_mutex_unlock(&lender->lock);
    return has_loans;
}

static bool holds(const odct_block *block, odct_bytes bytes)
{
    const uintptr_t offset = (uintptr_t)bytes.data - (uintptr_t)block->memory.bytes;
    return offset < block->memory.size && bytes.size <= block->memory.size - offset;
}

const odct_block *odct_lender_find(odct_lender *lender, odct_bytes bytes, const odct_block *hint)
{
    if (hint && holds(hint, bytes))
        return hint;
    pthread_mutex_lock(&lender->lock);
    const odct_block *block = lender->out;
    while (block && !holds(block, bytes))
        block = block->next;
    block = odct_block_if_pinned(block);
    pthread_mutex_unlock(&lender->lock);
    return block;
}

void odct_lender_init(odct_lender *lender, odct_pool *pool, bool in_working_set)
{
    *lender = (odct_lender){.pool = pool,
                            .in_working_set = in_working_set,
                            .cutter_lock = PTHREAD_MUTEX_INITIALIZER,
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .decay = {.run = decay, .argument = lender}};
}

bool odct_lender_drop_spares(odct_lender *lender)
{
    pthread_mutex_lock(&lender->lock);
    odct_block *spare = lender->spare;
    const bool had_any = spare != NULL;
    lender->spare = NULL;
    pthread_mutex_unlock(&lender->lock);
    free_blocks(spare);
    return had_any;
}

void odct_lender_close(odct_lender *lender)
{
    pthread_mutex_lock(&lender->lock);
    lender->is_closed = true;
    trim_and_unlock(lender);
    odct_block_release(lender->cutter.block);
}
