/* The files that the library keeps for a user: cached programs and tunings. */
#include "cl/store.h"

#include "util/error.h"
#include "util/numbers.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_STORED_SIZE (256 * ODCT_MIB)

uint64_t odct_hash(uint64_t hash, const void *data, size_t size)
{
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)data)[i]) * UINT64_C(0x100000001b3);
    return hash;
}

uint64_t odct_hash_device(const odct_device_info *device)
{
    const char *const texts[] = {device->platform, device->name, device->version, device->driver};
    uint64_t hash = ODCT_HASH_START;
    for (size_t i = 0; i < ODCT_COUNT(texts); i++)
        hash = odct_hash(hash, texts[i], strlen(texts[i]) + 1);
    return hash;
}

char *odct_store_path(const char *variable, const char *in_home, uint64_t key, const char *suffix)
{
    const char *base = getenv(variable);
    if (base && base[0] == '/')
        in_home = "";
    else
        base = getenv("HOME");
    char *path;
    if (!base || !base[0] ||
        asprintf(&path, "%s%s/octodct/%016" PRIx64 ".%s", base, in_home, key, suffix) < 0)
        return NULL;
    return path;
}

char *odct_store_read(const char *path, size_t *size)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return NULL;
    struct stat file_status;
    char *data = NULL;
    if (fstat(file, &file_status) == 0 && (uint64_t)file_status.st_size <= MAX_STORED_SIZE) {
        *size = (size_t)file_status.st_size;
        data = calloc(*size + 1, 1);
    }
    if (data && read(file, data, *size) != file_status.st_size) {
        free(data);
        data = NULL;
    }
    close(file);
    return data;
}

/* A folder that cannot be made shows as the failure to create a file in it. */
static void make_folders(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
}

odct_status odct_store_write(const char *path, const void *data, size_t size, odct_error *error)
{
    char *temporary;
    if (asprintf(&temporary, "%s.XXXXXX", path) < 0)
        return ODCT_NO_MEMORY(error);
    make_folders(temporary);

    odct_status status = ODCT_OK;
    const int file = mkostemp(temporary, O_CLOEXEC);
    bool written = file >= 0;
    if (written) {
        errno = ENOSPC; /* A short write sets none. */
        written = write(file, data, size) == (ssize_t)size;
        written = close(file) == 0 && written && rename(temporary, path) == 0;
    }
    if (!written)
        status = ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "cannot write %s: %s", path, strerror(errno));
    if (!written && file >= 0)
        unlink(temporary);
    free(temporary);
    return status;
}
