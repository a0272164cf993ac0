/* Reading files with pread(). A mapping would save nothing, since the bytes must reach pinned
 * memory anyway, and a file that shrank meanwhile would then kill the process. */
#include "sched/read.h"

#include "jpeg/header.h"
#include "plan/plan.h"
#include "util/error.h"
#include "util/numbers.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Of a larger file, the first bytes are looked at before memory is found for the rest. */
#define LARGE_FILE (16 * ODCT_MIB)
enum { HEAD_SIZE = 1 << 18, FIRST_STREAM_ROOM = 1 << 16, MAX_STEP = 1 << 30 };

typedef struct reader {
    odct_reading *wish;
    int descriptor;
    bool is_pipe; /* The descriptor cannot seek. */
    odct_error *error;
} reader;

static odct_status fail(const reader *from, int number)
{
    from->wish->error_number = number;
    return ODCT_FAIL(from->error, ODCT_ERR_FILE, "cannot read: %s", strerror(number));
}

odct_status odct_check_file_size(uint64_t size, uint64_t limit, odct_error *error)
{
    if (size <= limit)
        return ODCT_OK;
    return ODCT_FAIL(error, ODCT_ERR_LIMIT,
                     "%" PRIu64 " bytes are more than the limit of %" PRIu64
                     " (max_file_size, --max-file-size)",
                     size, limit);
}

/* Reads on until `*size` is `wanted`, or to the end. */
static odct_status read_up_to(reader *from, uint8_t *bytes, size_t *size, size_t wanted)
{
    while (*size < wanted) {
        const size_t step = ODCT_MIN(wanted - *size, MAX_STEP);
        const uint64_t position = from->wish->position + *size;
        const ssize_t got = from->is_pipe
                                ? read(from->descriptor, bytes + *size, step)
                                : pread(from->descriptor, bytes + *size, step, (off_t)position);
        if (got == 0)
            break;
        if (got > 0)
            *size += (size_t)got;
        else if (errno == ESPIPE && position == 0 && !from->is_pipe)
            from->is_pipe = true;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = from->descriptor, .events = POLLIN}, 1, -1);
        else if (errno != EINTR)
            return fail(from, errno);
    }
    return ODCT_OK;
}

/* Lends room for the file, and copies the `size` bytes that have been read so far. */
static uint8_t *make_room(const reader *from, size_t room, const uint8_t *start, size_t size)
{
    odct_reading *wish = from->wish;
    odct_cutter own = {.is_lazy = true};
    const size_t all = room + wish->unread;
    odct_loan_group *memory = wish->memory;
    const odct_loan loan = wish->unread
                               ? odct_lend_next(memory->lender, &own, memory->engine, all, all)
                               : odct_loan_group_lend(memory, room);
    odct_block_release(own.block);
    wish->block = loan.block;
    wish->file = (odct_bytes){loan.bytes, room};
    return loan.bytes && size ? memcpy(loan.bytes, start, size) : loan.bytes;
}

/* Whether planning refuses a file that starts like this, and just as well without the rest. */
static bool is_refused(odct_bytes head, uint64_t max_pixels)
{
    odct_header header;
    odct_error error;
    const odct_status status = odct_header_read(head, NULL, false, &header, &error);
    return status == ODCT_ERR_NOT_JPEG ||
           (status == ODCT_OK && (uint64_t)header.frame.width * header.frame.height > max_pixels);
}

/* Of a file of `size` bytes that starts like this, all beyond half as much again as the share of
 * its rows that the options need. */
static size_t unlikely_bytes(odct_bytes head, size_t size, const odct_options *options)
{
    odct_header header;
    odct_plan plan;
    if (odct_header_read(head, NULL, false, &header, NULL) != ODCT_OK ||
        odct_plan_make(odct_file_subject(&header), options, &plan, NULL) != ODCT_OK)
        return 0;
    odct_plan_clear(&plan);
    const double likely = 1.5 * odct_plan_share_read(&plan) * (double)size + HEAD_SIZE;
    return likely < (double)size ? size - (size_t)likely : 0;
}

static odct_status read_all_of(reader *from, uint8_t *bytes, size_t size, size_t wanted)
{
    const odct_status status = read_up_to(from, bytes, &size, wanted);
    if (status != ODCT_OK || size == wanted)
        return status;
    from->wish->error_number = EIO;
    return ODCT_FAIL(from->error, ODCT_ERR_FILE,
                     "cannot read: the file ended after %zu of %zu bytes", size, wanted);
}

static odct_status read_rest(reader *from, const uint8_t *head, size_t size, size_t wanted)
{
    uint8_t *bytes = make_room(from, wanted, head, size);
    return bytes ? read_all_of(from, bytes, size, wanted) : ODCT_NO_MEMORY(from->error);
}

static odct_status read_exactly(reader *from, uint64_t wanted)
{
    odct_status status =
        odct_check_file_size(wanted, ODCT_MIN(from->wish->limit, SIZE_MAX), from->error);
    if (status != ODCT_OK)
        return status;
    odct_reading *wish = from->wish;
    if (wanted <= (wish->only_for ? 4 * HEAD_SIZE : LARGE_FILE))
        return read_rest(from, NULL, 0, (size_t)wanted);
    size_t size = 0;
    uint8_t *head = malloc(HEAD_SIZE);
    status = head ? read_up_to(from, head, &size, HEAD_SIZE) : ODCT_NO_MEMORY(from->error);
    if (status == ODCT_OK) {
        const bool suffices =
            size == HEAD_SIZE && is_refused((odct_bytes){head, size}, wish->max_pixels);
        if (!suffices && wish->only_for && !from->is_pipe)
            wish->unread = unlikely_bytes((odct_bytes){head, size}, (size_t)wanted, wish->only_for);
        status = read_rest(from, head, size, suffices ? size : (size_t)wanted - wish->unread);
    }
    free(head);
    return status;
}

/* For what does not tell its size. One byte beyond the limit shows that there is too much. */
static odct_status read_to_end(reader *from)
{
    const size_t limit = (size_t)ODCT_MIN(from->wish->limit, SIZE_MAX / 2);
    uint8_t *bytes = NULL;
    size_t size = 0, room = 0;
    odct_status status = ODCT_OK;
    while (status == ODCT_OK && size == room && size <= limit) {
        room = ODCT_MIN(ODCT_MAX(2 * room, FIRST_STREAM_ROOM), limit + 1);
        uint8_t *more = realloc(bytes, room);
        bytes = more ? more : bytes;
        status = more ? read_up_to(from, bytes, &size, room) : ODCT_NO_MEMORY(from->error);
    }
    if (status == ODCT_OK && size > limit)
        status = ODCT_FAIL(from->error, ODCT_ERR_LIMIT,
                           "the file has more bytes than the limit of %zu (max_file_size, "
                           "--max-file-size)",
                           limit);
    if (status == ODCT_OK && !make_room(from, size, bytes, size))
        status = ODCT_NO_MEMORY(from->error);
    free(bytes);
    return status;
}

static odct_status read_open(reader *from)
{
    const odct_reading *wish = from->wish;
    if (wish->position > INT64_MAX)
        return fail(from, EINVAL);
    if (wish->size != SIZE_MAX)
        return read_exactly(from, wish->size);
    struct stat file_status;
    if (fstat(from->descriptor, &file_status) != 0)
        return fail(from, errno);
    if (S_ISREG(file_status.st_mode) && (uint64_t)file_status.st_size > wish->position)
        return read_exactly(from, (uint64_t)file_status.st_size - wish->position);
    return read_to_end(from);
}

odct_status odct_read(odct_reading *reading, odct_error *error)
{
    reader from = {.wish = reading, .descriptor = reading->descriptor, .error = error};
    if (reading->path)
        from.descriptor = open(reading->path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (from.descriptor < 0)
        return fail(&from, reading->path ? errno : EBADF);
    const odct_status status = read_open(&from);
    if (reading->path)
        close(from.descriptor);
    if (status == ODCT_ERR_LIMIT || status == ODCT_ERR_MEMORY)
        reading->error_number = status == ODCT_ERR_LIMIT ? EFBIG : ENOMEM;
    return status;
}

odct_status odct_read_unread(odct_reading *reading, odct_error *error)
{
    reader from = {.wish = reading, .error = error};
    from.descriptor = open(reading->path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (from.descriptor < 0)
        return fail(&from, errno);
    const size_t size = reading->file.size;
    reading->file.size += reading->unread;
    const odct_status status =
        read_all_of(&from, (uint8_t *)reading->file.data, size, reading->file.size);
    close(from.descriptor);
    return status;
}
