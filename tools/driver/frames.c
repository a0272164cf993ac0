/* Finding the frames of an input in a window that moves along it. */
#include "frames.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/text.h"

/* Closer than two segments to the window's end, an image may be cut short, or be the thumbnail of
 * one that is. */
enum { MARGIN = 2 * 65540, FIRST_WINDOW = 1 << 20 };

/* Room for the headers of a multipart stream. Further on, a video's bytes may look like a frame. */
enum { MAX_PREAMBLE = 512 };

struct frames {
    cli_input whole;
    uint64_t limit;
    int descriptor, error;
    time_t modified;
    cli_file window;
    /* Where the window lies in the file, and the bytes that may follow it. */
    uint64_t position, unread;
    size_t start, length; /* Where the last frame lies in the window. */
    uint64_t count;
    bool is_over;
};

frames *frames_open(cli_input whole, uint64_t limit)
{
    frames *from = cli_need(malloc(sizeof *from));
    *from = (frames){.whole = whole, .limit = limit, .descriptor = -1, .position = whole.offset};
    if (whole.error || whole.problem)
        return from;
    struct stat status;
    from->descriptor = cli_open_input(&whole);
    if (from->descriptor < 0 || fstat(from->descriptor, &status) != 0 ||
        (whole.archive && lseek(from->descriptor, (off_t)whole.offset, SEEK_SET) < 0)) {
        from->error = errno;
        return from;
    }
    from->modified = whole.archive ? whole.modified : status.st_mtime;
    from->unread = whole.archive ? whole.size : UINT64_MAX;
    return from;
}

/* Drops the frames that have been given, and fills the window. Returns 0 or an errno value. */
static int advance(frames *from)
{
    cli_file *window = &from->window;
    const size_t done = from->start + from->length;
    window->size -= done;
    if (done)
        memmove(window->data, window->data + done, window->size);
    from->position += done;
    from->start = from->length = 0;
    if (window->size > MARGIN && window->size - MARGIN > from->limit)
        return EFBIG;
    if (window->size >= window->capacity / 2) {
        const size_t capacity = window->capacity ? 2 * window->capacity : FIRST_WINDOW;
        uint8_t *larger = realloc(window->data, capacity);
        if (!larger)
            return ENOMEM;
        *window = (cli_file){larger, window->size, capacity};
    }
    while (from->unread && window->size < window->capacity) {
        const size_t room = window->capacity - window->size;
        const ssize_t got = read(from->descriptor, window->data + window->size,
                                 room < from->unread ? room : (size_t)from->unread);
        if (got < 0)
            return errno;
        window->size += (size_t)got;
        from->unread = got ? from->unread - (size_t)got : 0;
    }
    return 0;
}

/* A frame that is cut off before its scan is no image to the library. If one lies between the last
 * frame and `end`, this takes it as the next, so that it gets its number and its error. */
static bool take_cut_frame(frames *from, size_t end)
{
    const size_t done = from->start + from->length;
    if (end == done)
        return false;
    const uint8_t *gap = from->window.data + done;
    const size_t size = end - done;
    const uint8_t *soi = memmem(gap, size < MAX_PREAMBLE ? size : MAX_PREAMBLE, "\xFF\xD8\xFF", 3);
    /* With an EOI marker, it is a whole stream of tables. */
    if (!soi || memmem(soi, size - (size_t)(soi - gap), "\xFF\xD9", 2))
        return false;
    from->start = done + (size_t)(soi - gap);
    from->length = end - from->start;
    return true;
}

static bool find_frame(frames *from)
{
    const cli_file *window = &from->window;
    while (!from->error) {
        size_t start = from->start, length = from->length;
        if (odct_next_image(window->data, window->size, &start, &length) &&
            (!from->unread || window->size - start - length >= MARGIN)) {
            if (take_cut_frame(from, start))
                return true;
            from->start = start;
            from->length = length;
            return true;
        }
        if (!from->unread)
            return take_cut_frame(from, window->size);
        from->error = advance(from);
    }
    return false;
}

static void give_frame(frames *from, cli_input *input, cli_file *copy)
{
    const cli_input *whole = &from->whole;
    const char *file = cli_holder(whole);
    char *path =
        cli_format("%s/%06" PRIu64 ".jpg%c%s", cli_is_dash(whole->path) ? "stdin" : whole->path,
                   from->count++, '\0', file);
    *input = (cli_input){.path = path, .relative = path + (whole->relative - whole->path)};
    if (whole->is_stream) {
        *copy = (cli_file){cli_need(malloc(from->length)), from->length, from->length};
        memcpy(copy->data, from->window.data + from->start, from->length);
        return;
    }
    input->archive = path + strlen(path) + 1;
    input->offset = from->position + from->start;
    input->size = from->length;
    input->modified = from->modified;
}

bool frames_next(frames *from, cli_input *input, cli_file *copy)
{
    if (from->is_over)
        return false;
    if (find_frame(from)) {
        give_frame(from, input, copy);
        return true;
    }
    from->is_over = true;
    if (from->count && !from->error)
        return false;
    *input = from->whole;
    from->whole.path = NULL;
    if (from->error)
        input->error = from->error;
    else if (!input->error && !input->problem)
        input->problem = "it holds no JPEG image";
    return true;
}

void frames_close(frames *from)
{
    if (!from)
        return;
    if (from->descriptor >= 0)
        close(from->descriptor);
    free(from->window.data);
    free(from->whole.path);
    free(from);
}
