/* Counting processors by the affinity mask, and by the quotas of Linux's cgroups v1 and v2. */
#include "util/processors.h"

#include "util/numbers.h"

#include <limits.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Where a version of cgroups is mounted, and the files that hold a quota and its period. */
typedef struct hierarchy {
    const char *mount, *quota_file, *period_file;
    int period_field; /* Counted from 0. */
} hierarchy;

static const hierarchy version_1 = {"/sys/fs/cgroup/cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us",
                                    0};
static const hierarchy version_2 = {"/sys/fs/cgroup", "cpu.max", "cpu.max", 1};

static uint32_t allowed_processors(void)
{
#ifdef CPU_COUNT
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return (uint32_t)CPU_COUNT(&allowed);
#endif
    const long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (uint32_t)online : 1;
}

static FILE *open_in(const char *folder, const char *name)
{
    char path[PATH_MAX];
    const int length = snprintf(path, sizeof path, "%s/%s", folder, name);
    return length < (int)sizeof path ? fopen(path, "re") : NULL;
}

/* Gives 0 or less for a missing file, and for "max" and -1, which mean no quota. */
static long long read_number(const char *folder, const char *name, int field)
{
    char line[64];
    FILE *file = open_in(folder, name);
    if (!file)
        return 0;
    char *at = fgets(line, sizeof line, file);
    fclose(file);
    long long number = 0;
    for (int i = 0; at && i <= field; i++)
        number = strtoll(at, &at, 10);
    return number;
}

/* The quotas of all groups above this one apply too. Going up also finds that of a container which
 * has its own group mounted at the top, but is told the host's path. */
static uint32_t apply_quotas(uint32_t count, const char *root, const hierarchy *in,
                             const char *group)
{
    char folder[PATH_MAX];
    if (snprintf(folder, sizeof folder, "%s%s%s/", root, in->mount, group) >= (int)sizeof folder)
        return count;
    char *top = folder + strlen(root) + strlen(in->mount);
    for (char *end; (end = strrchr(top, '/'));) {
        *end = '\0';
        const long long quota = read_number(folder, in->quota_file, 0);
        const long long period =
            quota > 0 ? read_number(folder, in->period_file, in->period_field) : 0;
        if (period > 0)
            count = (uint32_t)ODCT_MIN(count, (quota - 1) / period + 1);
    }
    return count;
}

static bool lists_cpu(char *controllers)
{
    for (const char *name; (name = strsep(&controllers, ","));)
        if (strcmp(name, "cpu") == 0)
            return true;
    return false;
}

uint32_t odct_count_processors(const char *root)
{
    uint32_t count = allowed_processors();
    FILE *groups = open_in(root, "proc/self/cgroup");
    if (!groups)
        return count;
    /* Each line is NUMBER:CONTROLLERS:PATH, and that of version 2 names no controllers. */
    for (char line[PATH_MAX]; fgets(line, sizeof line, groups);) {
        line[strcspn(line, "\n")] = '\0';
        char *group = line;
        strsep(&group, ":");
        char *controllers = strsep(&group, ":");
        if (group && !controllers[0])
            count = apply_quotas(count, root, &version_2, group);
        else if (group && lists_cpu(controllers))
            count = apply_quotas(count, root, &version_1, group);
    }
    fclose(groups);
    return count;
}
