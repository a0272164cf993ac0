/* Cutting the queued images into chunks, and sharing the lanes and their memory among them. */
#include "engine/engine.h"

#include "util/error.h"
#include "util/numbers.h"

#include <stdlib.h>

enum { MAX_LANES = 4, MAX_CHUNK_IMAGES = 4096, MIN_PIECE_BYTES = 64 };

/* Offsets in an arena have 32 bits, and positions in a stream 31. */
#define MAX_ARENA_SIZE (4 * ODCT_GIB - ODCT_MIB)
#define MAX_STREAM_SIZE (255 * ODCT_MIB)

typedef struct work_queue {
    odct_work *first, *last;
} work_queue;

/* A lane and the chunk that it is running. While `busy`, only its task touches `lane` and `works`.
 */
typedef struct slot {
    odct_engine *engine;
    odct_lane lane;
    odct_footprint held; /* What the lane has, or is about to have. */
    bool busy;
    bool alone; /* No other was busy when it began. */
    odct_source source;
    odct_work *works[MAX_CHUNK_IMAGES];
    size_t count;
    odct_task task;
} slot;

struct odct_engine {
    odct_context context;
    odct_program program;
    odct_tuning tuning;
    odct_pool *pool;
    odct_profiler *profiler;
    odct_footprint budget;  /* For all lanes together. */
    odct_footprint share;   /* For one lane, unless a single image needs more. */
    odct_footprint largest; /* For one lane at most. */

    pthread_mutex_t lock; /* Guards all below. */
    work_queue queues[ODCT_SOURCE_COUNT];
    unsigned turn; /* The queue to try first. */
    unsigned slot_count;
    slot slots[];
};

static odct_footprint sum(odct_footprint a, odct_footprint b)
{
    return (odct_footprint){a.device + b.device, a.pinned + b.pinned};
}

static bool fits(odct_footprint footprint, odct_footprint room)
{
    return footprint.device <= room.device && footprint.pinned <= room.pinned;
}

/* Buffers grow by doubling and are kept, so that a steady load allocates nothing. One that outgrew
 * the lane's share is given up when a chunk no longer needs it. */
static uint64_t buffer_size(uint64_t held, uint64_t needed, uint64_t share)
{
    if (held >= needed && (held <= share || needed > share))
        return held;
    return needed > share ? needed : ODCT_MIN(odct_power_of_two(ODCT_MAX(needed, ODCT_MIB)), share);
}

/* Claims memory for a chunk, taking it from idle lanes if need be. Fails while busy lanes hold too
 * much, which cannot last. */
static bool claim_memory(odct_engine *engine, slot *mine, odct_footprint needed)
{
    odct_footprint busy = {0}, idle = {0};
    for (slot *other = engine->slots; other < engine->slots + engine->slot_count; other++) {
        if (other->busy)
            busy = sum(busy, other->held);
        else if (other != mine)
            idle = sum(idle, other->held);
    }
    const odct_footprint wanted = {
        buffer_size(mine->held.device, needed.device, engine->share.device),
        buffer_size(mine->held.pinned, needed.pinned, engine->share.pinned)};
    if (!fits(sum(busy, wanted), engine->budget))
        return false;

    odct_footprint total = sum(sum(busy, idle), wanted);
    for (unsigned i = engine->slot_count; !fits(total, engine->budget) && i-- > 0;) {
        slot *other = &engine->slots[i];
        if (other == mine || other->busy)
            continue;
        odct_lane_free_memory(&other->lane, &engine->context);
        total =
            (odct_footprint){total.device - other->held.device, total.pinned - other->held.pinned};
        other->held = (odct_footprint){0};
    }
    mine->held = wanted;
    const odct_profile counts = {.device_bytes = total.device, .pinned_bytes = total.pinned};
    odct_profiler_count(engine->profiler, &counts);
    return true;
}

/* Moves as much of a queue into the slot as makes a chunk. Returns false if it has to wait. */
static bool take_chunk(odct_engine *engine, slot *to, odct_source source)
{
    /* Sequential chunks stay small enough to overlap. The others are bound by their slowest image,
     * so they take all that fits. */
    const uint64_t enough = source == ODCT_SOURCE_SEQUENTIAL
                                ? engine->tuning.value[ODCT_KNOB_CHUNK_KIB] * ODCT_KIB
                                : UINT64_MAX;
    odct_work *work = engine->queues[source].first;
    odct_footprint needed = {0};
    to->count = 0;
    for (uint64_t bytes = 0; work && bytes < enough && to->count < MAX_CHUNK_IMAGES;
         work = work->next) {
        const odct_footprint more = sum(needed, odct_work_footprint(work));
        if (to->count && !fits(more, engine->share))
            break;
        needed = more;
        bytes += work->image.file.size;
        to->works[to->count++] = work;
    }
    if (!claim_memory(engine, to, needed))
        return false;
    engine->queues[source].first = work;
    to->works[to->count - 1]->next = NULL;
    to->source = source;
    return true;
}

/* Starts one chunk if it can. The queues take turns, and slow chunks leave a lane to the others. */
static bool start_chunk(odct_engine *engine)
{
    slot *idle = NULL;
    unsigned busy = 0, slow = 0;
    for (slot *each = engine->slots; each < engine->slots + engine->slot_count; each++) {
        if (!each->busy && !idle)
            idle = each;
        busy += each->busy;
        slow += each->busy && each->source != ODCT_SOURCE_SEQUENTIAL;
    }
    const bool may_be_slow = slow == 0 || slow + 1 < engine->slot_count;
    for (unsigned i = 0; idle && i < ODCT_SOURCE_COUNT; i++) {
        const odct_source source = (odct_source)((engine->turn + i) % ODCT_SOURCE_COUNT);
        if (!engine->queues[source].first || (source != ODCT_SOURCE_SEQUENTIAL && !may_be_slow))
            continue;
        engine->turn = source;
        if (!take_chunk(engine, idle, source))
            return false;
        engine->turn++;
        idle->busy = true;
        idle->alone = busy == 0;
        odct_pool_post(engine->pool, &idle->task, true);
        return true;
    }
    return false;
}

static void start_chunks_and_unlock(odct_engine *engine)
{
    while (start_chunk(engine))
        continue;
    pthread_mutex_unlock(&engine->lock);
}

static void run_slot(void *argument)
{
    slot *mine = argument;
    odct_engine *engine = mine->engine;
    const odct_chunk chunk = {.works = mine->works,
                              .count = mine->count,
                              .lane = &mine->lane,
                              .alone = mine->alone,
                              .program = &engine->program,
                              .tuning = engine->tuning,
                              .pool = engine->pool,
                              .profiler = engine->profiler};
    odct_error error;
    odct_profile counts = {0};
    odct_status status =
        odct_lane_prepare(&mine->lane, &engine->context, &engine->program, mine->held,
                          engine->profiler->timing, &counts.allocations, &error);
    odct_profiler_count(engine->profiler, &counts);
    if (status == ODCT_OK)
        status = odct_chunk_run(&chunk, &error);

    odct_work *work = mine->works[0];
    pthread_mutex_lock(&engine->lock);
    mine->busy = false;
    start_chunks_and_unlock(engine);
    while (work) {
        odct_work *next = work->next;
        if (status != ODCT_OK)
            work->outcome = ODCT_DEVICE_FAILED;
        work->finished(work, &error);
        work = next;
    }
}

void odct_engine_enqueue(odct_engine *engine, odct_work *list)
{
    pthread_mutex_lock(&engine->lock);
    while (list) {
        odct_work *work = list;
        work_queue *queue = &engine->queues[work->image.source];
        list = work->next;
        work->next = NULL;
        *(queue->first ? &queue->last->next : &queue->first) = work;
        queue->last = work;
    }
    start_chunks_and_unlock(engine);
}

bool odct_engine_admit(const odct_engine *engine, odct_work *work, uint64_t batch_bytes)
{
    /* Short pieces waste more on falling into step, but keep the device busy with little data. */
    const uint32_t *knob = engine->tuning.value;
    const uint64_t wanted_pieces = 1024 * (uint64_t)ODCT_MAX(engine->context.info.compute_units, 1);
    const uint64_t piece_bytes = odct_power_of_two(batch_bytes / wanted_pieces);
    odct_image *image = &work->image;
    image->piece_bytes =
        (uint32_t)ODCT_CLAMP(piece_bytes, MIN_PIECE_BYTES, knob[ODCT_KNOB_PIECE_BYTES]);
    /* Shortened pieces mean that the slowest walk sets the time, and a long lead adds to that. */
    image->lead_bytes = knob[ODCT_KNOB_LEAD_BYTES];
    if (image->piece_bytes < knob[ODCT_KNOB_PIECE_BYTES])
        image->lead_bytes = ODCT_MIN(image->lead_bytes, image->piece_bytes);
    image->walk_group = knob[ODCT_KNOB_WALK_GROUP];
    image->lookup_entries = engine->program.lookup_entries;
    odct_work_measure(work);
    return fits(odct_work_footprint(work), engine->largest) &&
           (image->source == ODCT_SOURCE_LIBJPEG || image->file.size <= MAX_STREAM_SIZE);
}

static void set_budget(odct_engine *engine, odct_footprint asked)
{
    const odct_device_info *info = &engine->context.info;
    const uint64_t max_buffer = ODCT_MIN(info->max_buffer, MAX_ARENA_SIZE);
    const odct_footprint budget = {
        asked.device ? asked.device : ODCT_MIN(2 * ODCT_GIB, info->memory / 4),
        asked.pinned ? asked.pinned : ODCT_MIN(512 * ODCT_MIB, info->memory / 8)};
    engine->budget = budget;
    engine->largest.device = ODCT_MIN(budget.device, max_buffer);
    engine->largest.pinned = ODCT_MIN(budget.pinned, max_buffer);
    engine->share.device = ODCT_MIN(budget.device / engine->slot_count, max_buffer);
    engine->share.pinned = ODCT_MIN(budget.pinned / engine->slot_count, max_buffer);
}

odct_status odct_engine_create(const odct_engine_params *params, odct_engine **result,
                               odct_error *error)
{
    /* A lane occupies a thread while it runs. */
    const unsigned lanes = ODCT_MIN(params->threads, MAX_LANES);
    odct_engine *engine = calloc(1, sizeof *engine + lanes * sizeof(slot));
    if (!engine)
        return ODCT_NO_MEMORY(error);
    engine->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    engine->pool = params->pool;
    engine->profiler = params->profiler;
    engine->slot_count = lanes;
    for (slot *each = engine->slots; each < engine->slots + lanes; each++) {
        each->engine = engine;
        each->task = (odct_task){.run = run_slot, .argument = each};
    }

    odct_status status = params->application
                             ? odct_context_adopt(&engine->context, params->application, error)
                             : odct_context_open(&engine->context, params->device, error);
    if (status == ODCT_OK)
        status = odct_program_create(&engine->context, &engine->program, error);
    if (status != ODCT_OK) {
        odct_engine_destroy(engine);
        return status;
    }
    odct_engine_set_tuning(engine, odct_tuning_load(&engine->context.info));
    set_budget(engine, params->budget);
    *result = engine;
    return ODCT_OK;
}

void odct_engine_destroy(odct_engine *engine)
{
    if (!engine)
        return;
    for (unsigned i = 0; i < engine->slot_count; i++)
        odct_lane_destroy(&engine->slots[i].lane, &engine->context);
    odct_program_destroy(&engine->program);
    odct_context_close(&engine->context);
    free(engine);
}

const odct_context *odct_engine_context(const odct_engine *engine)
{
    return &engine->context;
}

const odct_program *odct_engine_program(const odct_engine *engine)
{
    return &engine->program;
}

odct_footprint odct_engine_budget(const odct_engine *engine)
{
    return engine->budget;
}

odct_tuning odct_engine_tuning(const odct_engine *engine)
{
    return engine->tuning;
}

void odct_engine_set_tuning(odct_engine *engine, odct_tuning tuning)
{
    engine->tuning = odct_program_fit(&engine->program, tuning);
}
