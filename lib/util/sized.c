/* Copying the public structs that start with `struct_size`. */
#include "util/sized.h"

#include "util/error.h"
#include "util/numbers.h"

#include <string.h>

/* No struct of any version is larger, so a larger size is an uninitialised one. */
enum { MAX_STRUCT_SIZE = 4096 };

static size_t size_of(const void *theirs)
{
    return *(const size_t *)theirs;
}

bool odct_sized_valid(const void *theirs)
{
    return theirs && size_of(theirs) >= sizeof(size_t) && size_of(theirs) <= MAX_STRUCT_SIZE;
}

odct_status odct_sized_read(void *ours, size_t size, const void *theirs, const char *type,
                            odct_error *error)
{
    if (theirs && size_of(theirs) == size) {
        memcpy(ours, theirs, size);
        return ODCT_OK;
    }
    memset(ours, 0, size);
    if (!theirs)
        return ODCT_OK;
    if (!odct_sized_valid(theirs))
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "%s.struct_size is %zu: initialise the struct with its INIT macro", type,
                         size_of(theirs));
    for (size_t i = size; i < size_of(theirs); i++)
        if (((const uint8_t *)theirs)[i])
            return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                             "%s sets a field that needs a newer version of octodct", type);
    memcpy(ours, theirs, ODCT_MIN(size, size_of(theirs)));
    return ODCT_OK;
}

void odct_sized_write(void *theirs, const void *ours, size_t size)
{
    const size_t their_size = size_of(theirs);
    memset(theirs, 0, their_size);
    memcpy(theirs, ours, ODCT_MIN(size, their_size));
    *(size_t *)theirs = their_size;
}
