/* Loans never overlap, those of a group lie side by side, and all blocks come back. */
#include "sched/lender.h"
#include "tests/suites.h"
#include "tests/support/fixtures.h"

enum { GROUPS = 4, LOANS = 60, SETTLED_BYTES = 4 << 20 };

/* Brings the lender's blocks to their full size. */
static void settle(odct_lender *lender)
{
    for (int i = 0; i < 4; i++)
        odct_block_release(odct_lend(lender, NULL, SETTLED_BYTES).block);
}

START_TEST(groups_that_take_turns_stay_apart)
{
    odct_lender lender;
    odct_lender_init(&lender, NULL, false);
    settle(&lender);
    rng random = {(uint64_t)_i};
    odct_loan_group groups[GROUPS];
    for (size_t s = 0; s < GROUPS; s++)
        groups[s] = (odct_loan_group){.lender = &lender, .expected = LOANS};

    odct_loan loans[LOANS * GROUPS];
    size_t sizes[LOANS * GROUPS], breaks = 0;
    for (size_t i = 0; i < ODCT_COUNT(loans); i++) {
        sizes[i] = rng_one_in(&random, 20) ? 0 : rng_between(&random, 20000, 120000);
        loans[i] = odct_loan_group_lend(&groups[i % GROUPS], sizes[i]);
        ck_assert(loans[i].bytes && (uintptr_t)loans[i].bytes % ODCT_OUTPUT_ALIGNMENT == 0);
        memset(loans[i].bytes, (int)i, sizes[i]);
        if (i >= GROUPS)
            breaks += loans[i].bytes != loans[i - GROUPS].bytes +
                                            ODCT_ROUND_UP(sizes[i - GROUPS], ODCT_OUTPUT_ALIGNMENT);
    }
    for (size_t s = 0; s < GROUPS; s++)
        odct_loan_group_end(&groups[s]);
    ck_assert_uint_le(breaks, ODCT_COUNT(loans) / 8);

    for (size_t i = 0; i < ODCT_COUNT(loans); i++) {
        size_t own = 0;
        while (own < sizes[i] && loans[i].bytes[own] == i)
            own++;
        ck_assert_uint_eq(own, sizes[i]);
        odct_block_release(loans[i].block);
    }
    odct_lender_close(&lender);
    ck_assert(!lender.out && !lender.spare);
}
END_TEST

START_TEST(a_groups_that_ends_early_wastes_nothing)
{
    odct_lender lender;
    odct_lender_init(&lender, NULL, false);
    settle(&lender);
    odct_loan_group group = {.lender = &lender, .expected = 1000};
    const odct_loan first = odct_loan_group_lend(&group, 1024);
    odct_loan_group_end(&group);
    const odct_loan second = odct_lend(&lender, NULL, 1024);
    ck_assert_ptr_eq(second.bytes, first.bytes + 1024);
    odct_block_release(first.block);
    odct_block_release(second.block);
    odct_lender_close(&lender);
}
END_TEST

void add_lender_tests(TCase *tests)
{
    tcase_add_loop_test(tests, groups_that_take_turns_stay_apart, 0, 8);
    tcase_add_test(tests, a_groups_that_ends_early_wastes_nothing);
}
