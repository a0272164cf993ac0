/* Which drivers get their launches one at a time. tests/stress/threads provokes the fault itself.
 */
#include "cl/overlap.h"
#include "tests/suites.h"
#include "tests/support/fixtures.h"

static const struct {
    odct_device_info info;
    bool may_overlap;
} drivers[] = {
    {{.platform = "Portable Computing Language", .driver = "1.8"}, false},
    {{.platform = "Portable Computing Language", .driver = "3.1+debian"}, false},
    {{.platform = "Portable Computing Language", .driver = "5.0"}, false},
    {{.platform = "Portable Computing Language", .driver = "6.0+debian"}, true},
    {{.platform = "Portable Computing Language", .driver = "10.0"}, true},
    {{.platform = "NVIDIA CUDA", .driver = "580.95.05"}, true},
    {{.platform = "Apple", .driver = "1.2 1.0"}, true},
};

START_TEST(only_old_pocl_is_held_back)
{
    ck_assert_int_eq(odct_launches_may_overlap(&drivers[_i].info), drivers[_i].may_overlap);
}
END_TEST

void add_overlap_tests(TCase *tests)
{
    ADD_TEST_FOR_EACH(tests, only_old_pocl_is_held_back, drivers);
}
