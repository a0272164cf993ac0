/* Reads inputs with read(). A mapping would save a copy, but a file that shrank meanwhile would
 * then kill the whole run. */
#include "read.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PIPE_START = 1 << 16, READ_STEP = 1 << 30 };

/* The functions below return 0 or an errno value, with EFBIG for the limit. */

static int reserve(cli_file *file, uint64_t capacity)
{
    if (capacity <= file->capacity)
        return 0;
    uint8_t *data = (size_t)capacity == capacity ? realloc(file->data, (size_t)capacity) : NULL;
    if (!data)
        return ENOMEM;
    file->data = data;
    file->capacity = (size_t)capacity;
    return 0;
}

static int read_all(int fd, uint64_t limit, cli_file *file)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return errno;
    const uint64_t expected = S_ISREG(status.st_mode) ? (uint64_t)status.st_size : 0;
    if (expected > limit)
        return EFBIG;

    /* The spare byte lets the last read() find the end, or the limit, without growing. */
    int error = reserve(file, expected > 0 ? expected + 1 : PIPE_START);
    while (error == 0) {
        const size_t room = file->capacity - file->size;
        const ssize_t got = read(fd, file->data + file->size, room < READ_STEP ? room : READ_STEP);
        if (got <= 0)
            return got == 0 ? 0 : errno;
        file->size += (size_t)got;
        if (file->size > limit)
            return EFBIG;
        if (file->size == file->capacity) {
            const uint64_t doubled = 2 * (uint64_t)file->size;
            error = reserve(file, (doubled < limit ? doubled : limit) + 1);
        }
    }
    return error;
}

static int read_path(const char *path, uint64_t limit, cli_file *file)
{
    if (strcmp(path, "-") == 0)
        return read_all(STDIN_FILENO, limit, file);
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (fd < 0)
        return errno;
    const int error = read_all(fd, limit, file);
    close(fd);
    return error;
}

bool cli_read(const cli_input *input, uint64_t limit, cli_file *file, odct_error *error)
{
    file->size = 0;
    if (input->problem) {
        snprintf(error->message, sizeof error->message, "%s", input->problem);
        return false;
    }

    const int code = input->error ? input->error : read_path(input->path, limit, file);
    if (code == EFBIG)
        snprintf(error->message, sizeof error->message,
                 "the file is larger than the limit of %" PRIu64 " bytes (--max-file-size)", limit);
    else if (code != 0)
        snprintf(error->message, sizeof error->message, "cannot read: %s", strerror(code));
    return code == 0;
}
