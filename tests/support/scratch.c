/* A folder and environment variables that last for one test. */
#include "tests/support/scratch.h"

#include "cl/store.h"
#include "tests/support/fixtures.h"

#include <ftw.h>

static path folder;

static struct {
    const char *name;
    char *value; /* NULL if it was not set. */
} changes[16];
static size_t change_count;

static int apply(const char *name, const char *value)
{
    return value ? setenv(name, value, 1) : unsetenv(name);
}

void set_variable(const char *name, const char *value)
{
    ck_assert_uint_lt(change_count, ODCT_COUNT(changes));
    const char *before = getenv(name);
    changes[change_count].name = name;
    changes[change_count++].value = before ? strdup(before) : NULL;
    ck_assert_int_eq(apply(name, value), 0);
}

void scratch_open(void)
{
    scratch_close(); /* Check leaves out the teardown of a test that fails. */
    const char *parent = getenv("TMPDIR");
    snprintf(folder.text, sizeof folder.text, "%s/octodct-test-XXXXXX", parent ? parent : "/tmp");
    ck_assert_ptr_nonnull(mkdtemp(folder.text));
    set_variable("XDG_CONFIG_HOME", folder.text);
}

static int remove_entry(const char *name, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts;
    (void)kind;
    (void)place;
    return remove(name);
}

void scratch_close(void)
{
    while (change_count) {
        change_count--;
        apply(changes[change_count].name, changes[change_count].value);
        free(changes[change_count].value);
    }
    if (folder.text[0])
        nftw(folder.text, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    folder.text[0] = '\0';
}

path scratch_path(const char *name)
{
    path joined;
    const int length = snprintf(joined.text, sizeof joined.text, "%s/%s", folder.text, name);
    ck_assert_int_lt(length, PATH_MAX);
    return joined;
}

void write_file(const char *name, const void *data, size_t size)
{
    odct_error error;
    EXPECT_OK(odct_store_write(name, data, size, &error));
}

char *read_file(const char *name, size_t *size)
{
    char *data = odct_store_read(name, size);
    ck_assert_msg(data, "cannot read %s", name);
    return data;
}
