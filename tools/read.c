/* Reads inputs with read(). A mapping would save a copy, but a file that shrank meanwhile would
 * then kill the whole run. */
#include "read.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "text.h"

enum { PIPE_START = 1 << 16, HEAD_SIZE = 1 << 18, READ_STEP = 1 << 30 };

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

/* Reads on to the end, or until `file` holds `enough` bytes. */
static int read_up_to(int fd, uint64_t enough, cli_file *file)
{
    while (file->size < enough) {
        if (file->size == file->capacity) {
            const uint64_t doubled = file->size > 0 ? 2 * (uint64_t)file->size : PIPE_START;
            if (reserve(file, doubled < enough ? doubled : enough) != 0)
                return ENOMEM;
        }
        const size_t room =
            (size_t)(file->capacity < enough ? file->capacity : enough) - file->size;
        const ssize_t got = read(fd, file->data + file->size, room < READ_STEP ? room : READ_STEP);
        if (got <= 0)
            return got == 0 ? 0 : errno;
        file->size += (size_t)got;
    }
    return 0;
}

static int read_open(int fd, uint64_t limit, cli_head_test *suffices, cli_file *file)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return errno;
    const uint64_t expected = S_ISREG(status.st_mode) ? (uint64_t)status.st_size : 0;
    if (expected > limit)
        return EFBIG;

    int error = 0;
    if (suffices && expected > 4 * HEAD_SIZE) {
        error = read_up_to(fd, HEAD_SIZE, file);
        if (error != 0 || suffices(file))
            return error;
    }
    /* The spare byte lets the last read() find the end, or the limit, without growing. */
    if (expected > 0)
        error = reserve(file, expected + 1);
    if (error == 0)
        error = read_up_to(fd, limit < UINT64_MAX ? limit + 1 : limit, file);
    return error == 0 && file->size > limit ? EFBIG : error;
}

static int read_member(int fd, const cli_input *input, uint64_t limit, cli_file *file)
{
    if (input->size > limit)
        return EFBIG;
    const int error =
        lseek(fd, (off_t)input->offset, SEEK_SET) < 0 ? errno : read_up_to(fd, input->size, file);
    return error == 0 && file->size < input->size ? EIO : error;
}

static int read_input(const cli_input *input, uint64_t limit, cli_head_test *suffices,
                      cli_file *file)
{
    const int fd = cli_open_input(input);
    if (fd < 0)
        return errno;
    const int error =
        input->archive ? read_member(fd, input, limit, file) : read_open(fd, limit, suffices, file);
    close(fd);
    return error;
}

int cli_open_input(const cli_input *input)
{
    return cli_is_dash(input->path) ? dup(STDIN_FILENO)
                                    : open(cli_holder(input), O_RDONLY | O_CLOEXEC | O_NOCTTY);
}

bool cli_check_read(const cli_input *input, int code, uint64_t limit, odct_error *error)
{
    if (input->problem)
        return cli_refuse(error, "%s", input->problem);
    if (code == EFBIG)
        return cli_refuse(
            error, "the file is larger than the limit of %" PRIu64 " bytes (--max-file-size)",
            limit);
    return code == 0 || cli_refuse(error, "cannot read: %s", strerror(code));
}

bool cli_read_head(const cli_input *input, uint64_t limit, cli_head_test *suffices, cli_file *file,
                   odct_error *error)
{
    file->size = 0;
    const int code =
        input->problem || input->error ? input->error : read_input(input, limit, suffices, file);
    return cli_check_read(input, code, limit, error);
}

bool cli_read(const cli_input *input, uint64_t limit, cli_file *file, odct_error *error)
{
    return cli_read_head(input, limit, NULL, file, error);
}
