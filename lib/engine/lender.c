/* The host memory that batches lend to the application. Blocks come in few sizes, so that they can
 * be used again. */
#include "engine/lender.h"

#include "util/numbers.h"

#include <stdlib.h>
#include <sys/mman.h>

#define MIN_BLOCK (64 * ODCT_KIB)
#define USUAL_BLOCK (128 * ODCT_MIB)
#define HUGE_PAGE (2 * ODCT_MIB)

static uint64_t block_size(uint64_t size, uint64_t remaining)
{
    if (size > USUAL_BLOCK)
        return ODCT_ROUND_UP(size, USUAL_BLOCK);
    /* From here on, one huge page costs less than the small ones. */
    if (remaining > HUGE_PAGE / 4 && remaining < HUGE_PAGE)
        return HUGE_PAGE;
    return odct_power_of_two(ODCT_CLAMP(remaining, MIN_BLOCK, USUAL_BLOCK));
}

static void free_loans(odct_loan *list)
{
    while (list) {
        odct_loan *loan = list;
        list = loan->next;
        if (loan->memory.buffer)
            odct_pinned_destroy(loan->context, &loan->memory);
        else
            free(loan->memory.bytes);
        free(loan);
    }
}

/* `lone` is the size of the image if the block is for only one, or else 0. */
static odct_loan *create_loan(const odct_context *context, size_t size, size_t lone)
{
    odct_loan *loan = calloc(1, sizeof *loan);
    if (!loan)
        return NULL;
    loan->context = context;
    if (context && odct_pinned_create(context, size, &loan->memory, NULL) == ODCT_OK)
        return loan;
    loan->memory = (odct_pinned){NULL, aligned_alloc(ODCT_MIN(size, HUGE_PAGE), size), size};
    if (!loan->memory.bytes) {
        free(loan);
        return NULL;
    }
#ifdef MADV_HUGEPAGE
    madvise(loan->memory.bytes, size, MADV_HUGEPAGE); /* Only a hint: fewer page faults. */
#endif
#ifdef MADV_POPULATE_WRITE
    /* Likewise. The threads that decode several images take their faults in parallel instead. */
    madvise(loan->memory.bytes, lone, MADV_POPULATE_WRITE);
#else
    (void)lone;
#endif
    return loan;
}

odct_loan *odct_lender_lend(odct_lender *lender, const odct_context *context, uint64_t size,
                            uint64_t remaining)
{
    const uint64_t lone = size == remaining && size <= USUAL_BLOCK ? size : 0;
    size = block_size(size, remaining);
    pthread_mutex_lock(&lender->lock);
    odct_loan **link = &lender->spare;
    while (*link && ((*link)->memory.size != size || (*link)->context != context))
        link = &(*link)->next;
    odct_loan *loan = *link;
    if (loan)
        *link = loan->next;
    pthread_mutex_unlock(&lender->lock);

    if (!loan && size <= SIZE_MAX)
        loan = create_loan(context, (size_t)size, (size_t)lone);
    if (!loan)
        return NULL;
    loan->next = NULL;
    pthread_mutex_lock(&lender->lock);
    lender->lent += size;
    lender->most_lent = ODCT_MAX(lender->most_lent, lender->lent);
    pthread_mutex_unlock(&lender->lock);
    return loan;
}

/* The spares are kept to twice the most that was ever out at once, which leaves room for batches
 * whose last blocks differ in size. */
void odct_lender_take_back(odct_lender *lender, odct_loan *list)
{
    pthread_mutex_lock(&lender->lock);
    while (list) {
        odct_loan *loan = list;
        list = loan->next;
        lender->lent -= loan->memory.size;
        loan->next = lender->spare;
        lender->spare = loan;
    }
    odct_loan **link = &lender->spare;
    for (uint64_t kept = lender->lent; *link; link = &(*link)->next) {
        kept += (*link)->memory.size;
        if (kept > 2 * lender->most_lent)
            break;
    }
    odct_loan *surplus = *link;
    *link = NULL;
    pthread_mutex_unlock(&lender->lock);
    free_loans(surplus);
}

void odct_lender_clear(odct_lender *lender)
{
    free_loans(lender->spare);
    lender->spare = NULL;
}
