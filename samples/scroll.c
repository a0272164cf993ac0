/* The event loop of a gallery, which never waits for the decoder. A row of thumbnails is a batch.
 * The first rows in view are urgent, the next ones are fetched ahead, and those that have scrolled
 * away are cancelled. A timer stands in for the user, who scrolls a row a tick to the last one.
 *
 *     scroll FILE... */
#include <octodct.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { COLUMNS = 8, IN_VIEW = 2, AHEAD = 4, SIDE = 128, TICK_MS = 2 };

typedef struct row {
    odct_batch *batch;
    size_t unfinished;
    int events; /* The pipe to the loop. */
} row;

/* Smaller than PIPE_BUF, so that those of several threads do not mix. */
typedef struct event {
    row *from;
    odct_status status;
    const uint8_t *pixels; /* Lent until the row's batch is released. */
} event;

typedef struct gallery {
    odct_decoder *decoder;
    char **paths;
    size_t count, row_count, top;
    row *rows;
    int pipe[2];
    size_t unfinished, shown, cancelled, failed;
} gallery;

/* Runs on a thread of the library. */
static void post_event(void *context, size_t index, const odct_result *result)
{
    (void)index;
    const event news = {context, result->status, result->pixels};
    if (write(news.from->events, &news, sizeof news) != sizeof news)
        abort();
}

static void fetch_row(gallery *all, size_t number, odct_priority priority)
{
    if (number >= all->row_count)
        return;
    odct_options options = ODCT_OPTIONS_INIT;
    options.orient = 1;
    options.resize = ODCT_RESIZE_FIT;
    options.width = options.height = SIDE;
    odct_request requests[COLUMNS];
    row *own = &all->rows[number];
    size_t count = 0;
    for (; count < COLUMNS && number * COLUMNS + count < all->count; count++) {
        requests[count] = (odct_request)ODCT_REQUEST_INIT;
        requests[count].source = ODCT_SOURCE_PATH;
        requests[count].path = all->paths[number * COLUMNS + count];
        requests[count].options = &options;
    }
    odct_batch_params params = ODCT_BATCH_PARAMS_INIT;
    params.finished = post_event;
    params.context = own;
    params.priority = priority;
    *own = (row){.unfinished = count, .events = all->pipe[1]};
    if (odct_submit_with(all->decoder, requests, count, &params, &own->batch, NULL) == ODCT_OK)
        all->unfinished += count;
    else
        all->failed += count;
}

static void scroll_down(gallery *all)
{
    odct_batch_cancel(all->rows[all->top++].batch);
    fetch_row(all, all->top + IN_VIEW + AHEAD - 1, ODCT_PRIORITY_NORMAL);
}

static void take_event(gallery *all)
{
    event news;
    if (read(all->pipe[0], &news, sizeof news) != sizeof news)
        abort();
    if (news.pixels)
        all->shown++; /* A real program would copy them to a texture here. */
    else if (news.status == ODCT_ERR_CANCELLED)
        all->cancelled++;
    else
        all->failed++;
    all->unfinished--;
    if (--news.from->unfinished == 0) { /* So this has nothing left to wait for. */
        odct_batch_release(news.from->batch);
        news.from->batch = NULL;
    }
}

static long milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (long)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void run_loop(gallery *all)
{
    for (size_t i = 0; i < IN_VIEW + AHEAD; i++)
        fetch_row(all, i, i < IN_VIEW ? ODCT_PRIORITY_URGENT : ODCT_PRIORITY_NORMAL);
    const long start = milliseconds();
    while (all->unfinished || all->top + IN_VIEW < all->row_count) {
        if (poll(&(struct pollfd){.fd = all->pipe[0], .events = POLLIN}, 1, TICK_MS) > 0)
            take_event(all);
        if (all->top + IN_VIEW < all->row_count &&
            (milliseconds() - start) / TICK_MS > (long)all->top)
            scroll_down(all);
    }
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        fprintf(stderr, "Usage: scroll FILE...\n");
        return EXIT_FAILURE;
    }
    gallery all = {.paths = argv + 1, .count = (size_t)argc - 1};
    all.row_count = (all.count - 1) / COLUMNS + 1;
    all.rows = calloc(all.row_count, sizeof *all.rows);
    odct_error error = {"out of memory or descriptors"};
    if (!all.rows || pipe(all.pipe) != 0 ||
        odct_decoder_create(NULL, &all.decoder, &error) != ODCT_OK) {
        fprintf(stderr, "%s\n", error.message);
        free(all.rows);
        return EXIT_FAILURE;
    }
    run_loop(&all);
    printf("%zu images: %zu shown, %zu cancelled, %zu failed\n",
           all.shown + all.cancelled + all.failed, all.shown, all.cancelled, all.failed);
    odct_decoder_destroy(all.decoder);
    free(all.rows);
    return all.failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
