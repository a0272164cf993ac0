/* A cache of programs that is missing, unwritable, corrupt or written by several processes at once
 * costs only time. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runner.h"
#include "trial.h"

/* Starts a device with the cache in `folder`, and decodes on it. */
static void decode_with_cache(void *folder)
{
    /* A driver looks for its own cache when it is loaded, and should keep the usual one. */
    odct_device_info device = ODCT_DEVICE_INFO_INIT;
    odct_device_describe(0, &device, NULL);
    setenv("XDG_CACHE_HOME", folder, 1);

    odct_decoder *decoder = decoder_for(ODCT_ROUTE_DEVICE);
    sample photo = sample_of(photo_spec(settings.seed, 40, 30), NULL);
    REQUIRE(require_exact_alone(decoder, &photo) == ODCT_ROUTE_DEVICE, "not by the device route");
    sample_clear(&photo);
    odct_decoder_destroy(decoder);
}

/* The path of the one file in the cache, from malloc(). */
static char *only_file(const char *folder)
{
    char *pattern = cli_format("%s/octodct/*", folder);
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    REQUIRE(found.gl_pathc == 1, "the cache has %zu files", found.gl_pathc);
    char *path = cli_need(strdup(found.gl_pathv[0]));
    globfree(&found);
    free(pattern);
    return path;
}

static struct stat facts_of(const char *path)
{
    struct stat facts;
    REQUIRE(stat(path, &facts) == 0, "%s: %s", path, strerror(errno));
    return facts;
}

/* Decodes, and returns whether that put a new file in the place of the cached one. */
static bool is_replaced(char *folder, const char *path)
{
    const ino_t before = facts_of(path).st_ino;
    decode_with_cache(folder);
    return facts_of(path).st_ino != before;
}

static void test_concurrent_writers(void)
{
    char *folder = cli_format("%s/not/there/yet", scratch_folder());
    pid_t writers[3];
    for (size_t i = 0; i < COUNT_OF(writers); i++)
        writers[i] = start_child(decode_with_cache, folder);
    for (size_t i = 0; i < COUNT_OF(writers); i++)
        REQUIRE(child_passed(writers[i]), "a writer failed");
    char *path = only_file(folder);
    REQUIRE(!is_replaced(folder, path), "the writers left a file that cannot be used");
    free(path);
    free(folder);
}

static void test_corrupt(void)
{
    char *folder = cli_format("%s/cache", scratch_folder());
    decode_with_cache(folder);
    char *path = only_file(folder);
    const off_t middle = facts_of(path).st_size / 2;

    const int file = open(path, O_WRONLY);
    REQUIRE(file >= 0 && pwrite(file, "overwritten", 11, middle) == 11 && close(file) == 0,
            "%s: %s", path, strerror(errno));
    REQUIRE(is_replaced(folder, path), "an overwritten file was kept");
    REQUIRE(truncate(path, middle) == 0 && is_replaced(folder, path), "half a file was kept");
    REQUIRE(truncate(path, 0) == 0 && is_replaced(folder, path), "an empty file was kept");
    free(path);
    free(folder);
}

/* Permissions would not stop root. */
static void test_unwritable(void)
{
    char folder[] = "/dev/null/cache";
    decode_with_cache(folder);
}

int main(int argc, char **argv)
{
    static const stress_case cases[] = {
        {"concurrent-writers", test_concurrent_writers, false},
        {"corrupt", test_corrupt, false},
        {"unwritable", test_unwritable, false},
        {0},
    };
    return run_cases(cases, argc, argv);
}
