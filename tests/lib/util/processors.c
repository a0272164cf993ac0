/* The quotas of cgroups, read from files in the scratch folder. */
#include "util/processors.h"
#include "tests/suites.h"
#include "tests/support/fixtures.h"
#include "tests/support/scratch.h"

#include <sys/stat.h>

#define V1 "sys/fs/cgroup/cpu/"
#define V2 "sys/fs/cgroup/"

static void put(const char *name, const char *text)
{
    path whole = scratch_path(name);
    for (char *slash = whole.text; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(whole.text, 0700);
        *slash = '/';
    }
    write_file(whole.text, text, strlen(text));
}

static const struct {
    const char *groups;
    const char *files[2][2];
    uint32_t quota;
} cases[] = {
    {"0::/\n", {{V2 "cpu.max", "100000 100000\n"}}, 1},
    {"0::/\n", {{V2 "cpu.max", "10000 100000\n"}}, 1},
    {"0::/\n", {{V2 "cpu.max", "150000 100000\n"}}, 2},
    {"0::/\n", {{V2 "cpu.max", "max 100000\n"}}, UINT32_MAX},
    {"0::/\n", {{V2 "cpu.max", "100000 0\n"}}, UINT32_MAX},
    {"0::/a/b:c\n", {{V2 "a/b:c/cpu.max", "50000 50000\n"}}, 1},
    {"0::/a/b\n", {{V2 "a/b/cpu.max", "900000 100000\n"}, {V2 "a/cpu.max", "1000 1000\n"}}, 1},
    {"0::/a\n", {{V2 "b/cpu.max", "100000 100000\n"}}, UINT32_MAX},
    {"3:cpuset:/\n2:cpu,cpuacct:/a\n0::/\n",
     {{V1 "a/cpu.cfs_quota_us", "100000\n"}, {V1 "a/cpu.cfs_period_us", "100000\n"}},
     1},
    {"2:cpuacct,cpu:/seen/from/the/host\n",
     {{V1 "cpu.cfs_quota_us", "100000\n"}, {V1 "cpu.cfs_period_us", "100000\n"}},
     1},
    {"2:cpu:/\n",
     {{V1 "cpu.cfs_quota_us", "-1\n"}, {V1 "cpu.cfs_period_us", "100000\n"}},
     UINT32_MAX},
    {"3:cpuset:/a\n2:cpu:/\n",
     {{V1 "a/cpu.cfs_quota_us", "100000\n"}, {V1 "a/cpu.cfs_period_us", "100000\n"}},
     UINT32_MAX},
};

START_TEST(a_quota_lowers_the_count)
{
    const path root = scratch_path(".");
    const uint32_t allowed = odct_count_processors(root.text);
    put("proc/self/cgroup", cases[_i].groups);
    for (size_t i = 0; i < 2 && cases[_i].files[i][0]; i++)
        put(cases[_i].files[i][0], cases[_i].files[i][1]);
    ck_assert_uint_eq(odct_count_processors(root.text), ODCT_MIN(allowed, cases[_i].quota));
}
END_TEST

void add_processor_tests(TCase *tests)
{
    ADD_TEST_FOR_EACH(tests, a_quota_lowers_the_count, cases);
}
