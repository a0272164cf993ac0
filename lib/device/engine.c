/* Cutting the queued images into chunks, and giving each a lane. A lane holds a thread only while
 * the host has work to do for it. */
#include "device/engine.h"

#include "device/budget.h"
#include "device/collect.h"
#include "device/lazy.h"
#include "device/queue.h"
#include "util/error.h"
#include "util/numbers.h"

#include <stdlib.h>

enum { MIN_PIECE_BYTES = 64 };

/* Positions in a stream have 31 bits. */
#define MAX_STREAM_SIZE (255 * ODCT_MIB)

/* The images of a chunk take turns in this much scratch memory. Each turn ends with an idle device,
 * but a slow chunk gains more from the images that fit instead. */
#define SCRATCH_SIZE (256 * ODCT_MIB)
#define SLOW_SCRATCH_SIZE (32 * ODCT_MIB)

/* Room for the weights of earlier chunks: all that random crops of small photos come to. */
#define KEPT_WEIGHTS_SIZE (8 * ODCT_MIB)

/* Slow chunks leave a share of the memory to quick ones, for this many chunks after the last. */
enum { RESERVE_CHUNKS = 16 };

/* A lane and its chunk. While it is busy, only its task touches it. */
typedef struct running_lane {
    odct_engine *engine;
    unsigned number;
    odct_lane lane;
    odct_chunk chunk;
    odct_footprint sizes; /* That the lane is to have. */
    bool resizes;
    unsigned evicted; /* A bit for each lane whose memory it frees first. */
    odct_task task;
} running_lane;

struct odct_engine {
    odct_context context;
    odct_program program;
    odct_lazy_program deep, encoder;
    odct_file_lender files;
    odct_tuning tuning;
    odct_pool *pool;
    odct_profiler *profiler;

    pthread_mutex_t lock; /* Guards all below. */
    odct_budget budget;
    odct_device_job_queue queues[ODCT_BLOCK_SOURCES];
    unsigned turn;                /* The queue to try first. */
    unsigned reserve_chunks_left; /* Chunks of it that are left. */
    unsigned busy, slow;          /* A bit for each lane. */
    bool resizing; /* One lane at a time does, so that all it frees is free before the next. */
    running_lane running_lanes[ODCT_LANES];
};

/* Such a chunk lasts as long as its slowest image, so it takes all that fits. The others stay small
 * enough to overlap. */
static bool is_slow(odct_block_source block_source)
{
    return block_source == ODCT_FROM_PROGRESSIVE || block_source == ODCT_FROM_LIBJPEG;
}

/* Moves as much of a queue into the chunk as makes one. Urgent device jobs share it with no
 * others. Returns the bytes of its weights. */
static uint64_t cut_chunk(const odct_engine *engine, odct_chunk *chunk,
                          odct_block_source block_source)
{
    /* A short rest would not keep the device busy, so it goes with the chunk before. */
    const uint64_t usual = engine->tuning.value[ODCT_KNOB_CHUNK_KIB] * ODCT_KIB;
    const bool takes_all =
        is_slow(block_source) || engine->queues[block_source].bytes < usual * 3 / 2;
    const uint64_t enough = takes_all ? UINT64_MAX : usual;
    const uint64_t usual_scratch = ODCT_MIN(
        is_slow(block_source) ? SLOW_SCRATCH_SIZE : SCRATCH_SIZE, engine->budget.share.device / 2);
    odct_footprint own = {0};
    uint64_t bytes = 0, all_scratch = 0, most_scratch = usual_scratch, weights = 0;
    chunk->count = 0;
    for (odct_device_job *device_job = engine->queues[block_source].first;
         device_job && bytes < enough && chunk->count < ODCT_MAX_CHUNK_IMAGES;
         device_job = device_job->next) {
        own = odct_footprint_sum(own, device_job->footprint);
        all_scratch += device_job->needs.part[ODCT_PART_SCRATCH];
        most_scratch = ODCT_MAX(most_scratch, device_job->needs.part[ODCT_PART_SCRATCH]);
        const uint64_t scratch = ODCT_MIN(all_scratch, most_scratch);
        const odct_footprint all = {own.device + scratch, own.pinned};
        if (chunk->count && (!odct_footprint_fits(all, engine->budget.share) ||
                             device_job->is_urgent != chunk->device_jobs[0]->is_urgent))
            break;
        chunk->device_jobs[chunk->count++] = device_job;
        chunk->scratch = scratch;
        chunk->footprint = all;
        /* With nothing to copy, the host's part of a chunk is mostly its launches. */
        bytes += device_job->image.pinned ? device_job->coded_size / 2 : device_job->coded_size;
        weights += device_job->needs.weights;
    }
    /* What the images have left of the share makes for fewer turns. */
    const uint64_t share = engine->budget.share.device,
                   wanted = ODCT_MIN(all_scratch, SCRATCH_SIZE);
    const uint64_t more = ODCT_MIN(wanted - ODCT_MIN(wanted, chunk->scratch),
                                   share - ODCT_MIN(share, chunk->footprint.device));
    chunk->scratch += more;
    chunk->footprint.device += more;
    return weights;
}

/* Returns false if the lane has to wait for its memory. */
static bool claim_memory(odct_engine *engine, running_lane *to, bool has_weights)
{
    odct_budget *budget = &engine->budget;
    to->sizes = odct_budget_sizes(budget, to->number, to->chunk.footprint,
                                  has_weights ? KEPT_WEIGHTS_SIZE : 0);
    const odct_footprint held = budget->held[to->number];
    to->resizes = to->sizes.device != held.device || to->sizes.pinned != held.pinned;
    to->evicted = 0;
    if (to->resizes && (engine->resizing || !odct_budget_claim(budget, to->number, to->sizes,
                                                               engine->busy, &to->evicted)))
        return false;
    engine->resizing |= to->resizes;
    engine->busy |= to->evicted;
    const odct_footprint used = odct_budget_used(budget);
    const odct_profile counts = {.device_bytes = used.device, .pinned_bytes = used.pinned};
    odct_profiler_count(engine->profiler, &counts);
    return true;
}

static void start_chunk(void *argument);
static void refuse_chunk(void *argument);

/* Returns false if the queue has to wait. */
static bool assign_chunk(odct_engine *engine, running_lane *to, odct_block_source block_source)
{
    odct_chunk *chunk = &to->chunk;
    const bool has_memory = claim_memory(engine, to, cut_chunk(engine, chunk, block_source) > 0);
    if (!has_memory && engine->busy)
        return false;
    odct_queue_cut(&engine->queues[block_source], chunk->device_jobs[chunk->count - 1]);
    chunk->alone = engine->busy == 0 && !engine->queues[block_source].first;
    chunk->tuning = engine->tuning;
    engine->reserve_chunks_left =
        is_slow(block_source) ? engine->reserve_chunks_left - (engine->reserve_chunks_left > 0)
                              : RESERVE_CHUNKS;
    engine->busy |= 1u << to->number;
    engine->slow |= (unsigned)is_slow(block_source) << to->number;
    to->task.run = has_memory ? start_chunk : refuse_chunk;
    odct_pool_post(engine->pool, &to->task,
                   chunk->device_jobs[0]->is_urgent ? ODCT_RANK_URGENT : ODCT_RANK_STEERING);
    return true;
}

/* Hybrid chunks are bound by the threads, which one more of them would only keep waiting. */
static bool may_start(const odct_engine *engine, odct_block_source block_source)
{
    const bool leaves_a_share =
        engine->reserve_chunks_left > 0 || block_source == ODCT_FROM_LIBJPEG;
    return !is_slow(block_source) ||
           __builtin_popcount(engine->slow) < ODCT_SHARES - leaves_a_share;
}

/* Assigns one chunk if it can. The queues take turns, first those with urgent device jobs, and slow
 * chunks leave lanes to the others. */
static bool assign_next(odct_engine *engine)
{
    const unsigned idle = (unsigned)__builtin_ctz(~engine->busy);
    for (unsigned i = 0; idle < ODCT_LANES && i < 2 * ODCT_BLOCK_SOURCES; i++) {
        const odct_block_source block_source =
            (odct_block_source)((engine->turn + i) % ODCT_BLOCK_SOURCES);
        const odct_device_job_queue *queue = &engine->queues[block_source];
        if (!(i < ODCT_BLOCK_SOURCES ? queue->last_urgent : queue->first) ||
            !may_start(engine, block_source))
            continue;
        const bool assigned = assign_chunk(engine, &engine->running_lanes[idle], block_source);
        engine->turn = block_source + assigned;
        return assigned;
    }
    return false;
}

static void assign_and_unlock(odct_engine *engine)
{
    while (assign_next(engine))
        continue;
    pthread_mutex_unlock(&engine->lock);
}

/* Each ends with its own outcome, if `failure` is ODCT_DONE. */
static void end_device_jobs(odct_device_job *device_job, odct_outcome failure,
                            const odct_error *error)
{
    while (device_job) {
        odct_device_job *next = device_job->next;
        odct_ending *end = device_job->end;
        void *context = device_job->context;
        const odct_outcome outcome = failure == ODCT_DONE ? device_job->outcome : failure;
        free(device_job);
        end(context, outcome, error);
        device_job = next;
    }
}

/* Frees the lane, then ends the device jobs. */
static void end_chunk(running_lane *mine, odct_outcome failure, const odct_error *error)
{
    odct_engine *engine = mine->engine;
    odct_device_job *first = mine->chunk.device_jobs[0];
    pthread_mutex_lock(&engine->lock);
    engine->busy &= ~(1u << mine->number);
    engine->slow &= ~(1u << mine->number);
    assign_and_unlock(engine);
    end_device_jobs(first, failure, error);
}

/* For a chunk that does not fit beside what is set aside, even with all lanes idle. */
static void refuse_chunk(void *argument)
{
    end_chunk(argument, ODCT_TOO_LARGE, NULL);
}

static bool is_through(void *argument)
{
    return odct_commands_are_done(&((running_lane *)argument)->chunk.commands);
}

static void finish_files(void *argument)
{
    running_lane *mine = argument;
    odct_error error;
    const odct_status status = odct_collect_finish(&mine->chunk, &error);
    end_chunk(mine, status == ODCT_OK ? ODCT_DONE : ODCT_DEVICE_FAILED, &error);
}

static void finish_chunk(void *argument)
{
    running_lane *mine = argument;
    odct_error error;
    const odct_status status = odct_chunk_finish(&mine->chunk, &error);
    if (status == ODCT_OK && odct_collect_start(&mine->chunk, &mine->engine->files)) {
        mine->task.run = finish_files;
        odct_pool_watch(mine->engine->pool, &mine->task, 0, is_through);
        return;
    }
    end_chunk(mine, status == ODCT_OK ? ODCT_DONE : ODCT_DEVICE_FAILED, &error);
}

/* Freeing waits for the device, so it happens here and not under the lock. */
static odct_status resize(running_lane *mine, odct_error *error)
{
    odct_engine *engine = mine->engine;
    odct_profile counts = {0};
    for (unsigned i = 0; i < ODCT_LANES; i++)
        if (mine->evicted >> i & 1)
            odct_lane_resize(&engine->running_lanes[i].lane, &engine->context, (odct_footprint){0},
                             &counts.allocations, NULL);
    const odct_status status =
        odct_lane_resize(&mine->lane, &engine->context, mine->sizes, &counts.allocations, error);
    odct_profiler_count(engine->profiler, &counts);
    pthread_mutex_lock(&engine->lock);
    engine->budget.held[mine->number] =
        (odct_footprint){mine->lane.arena_size, mine->lane.staging.size};
    engine->busy &= ~mine->evicted;
    engine->resizing = false;
    assign_and_unlock(engine);
    return status;
}

static odct_status add_kernels(running_lane *mine, odct_lazy_program *lazy, odct_error *error)
{
    const odct_status status = odct_lazy_build(lazy, &mine->engine->context, error);
    return status == ODCT_OK ? odct_kernels_create(&lazy->program, &mine->lane.kernels, error)
                             : status;
}

static odct_status prepare_lazy_programs(running_lane *mine, odct_error *error)
{
    odct_engine *engine = mine->engine;
    bool is_deep = false, has_files = false;
    for (size_t i = 0; i < mine->chunk.count; i++) {
        is_deep |= mine->chunk.device_jobs[i]->launch_sizes.deep_group != 0;
        has_files |= mine->chunk.device_jobs[i]->needs.part[ODCT_PART_FILES] != 0;
    }
    const odct_status status = is_deep ? add_kernels(mine, &engine->deep, error) : ODCT_OK;
    return status == ODCT_OK && has_files ? add_kernels(mine, &engine->encoder, error) : status;
}

static void start_chunk(void *argument)
{
    running_lane *mine = argument;
    odct_engine *engine = mine->engine;
    odct_error error;
    odct_status status = mine->resizes ? resize(mine, &error) : ODCT_OK;
    if (status == ODCT_OK)
        status = odct_lane_prepare(&mine->lane, &engine->context, &engine->program,
                                   engine->profiler->timing, &error);
    if (status == ODCT_OK)
        status = prepare_lazy_programs(mine, &error);
    if (status != ODCT_OK) {
        end_chunk(mine, ODCT_DEVICE_FAILED, &error);
    } else if (!odct_chunk_start(&mine->chunk)) {
        end_chunk(mine, ODCT_NO_HOST_MEMORY, NULL);
    } else {
        mine->task.run = finish_chunk;
        odct_pool_watch(engine->pool, &mine->task, 0, is_through);
    }
}

void odct_engine_enqueue(odct_engine *engine, odct_device_job *list)
{
    pthread_mutex_lock(&engine->lock);
    while (list) {
        odct_device_job *device_job = list;
        list = device_job->next;
        odct_queue_add(&engine->queues[device_job->image.block_source], device_job);
    }
    assign_and_unlock(engine);
}

void odct_engine_withdraw(odct_engine *engine, const void *owner)
{
    odct_device_job_queue withdrawn = {0};
    pthread_mutex_lock(&engine->lock);
    for (odct_block_source block_source = 0; block_source < ODCT_BLOCK_SOURCES; block_source++)
        odct_queue_withdraw(&engine->queues[block_source], owner, &withdrawn);
    assign_and_unlock(engine);
    end_device_jobs(withdrawn.first, ODCT_WITHDRAWN, NULL);
}

static odct_launch_sizes choose_launch_sizes(const odct_engine *engine, uint64_t batch_bytes)
{
    /* Short pieces waste more on falling into step, but keep the device busy with little data. */
    const uint32_t *knob = engine->tuning.value;
    const uint64_t piece_bytes = odct_power_of_two(batch_bytes / engine->context.capacity);
    odct_launch_sizes launch_sizes = {
        .piece_bytes =
            (uint32_t)ODCT_CLAMP(piece_bytes, MIN_PIECE_BYTES, knob[ODCT_KNOB_PIECE_BYTES]),
        .lead_bytes = knob[ODCT_KNOB_LEAD_BYTES],
        .group = knob[ODCT_KNOB_WALK_GROUP],
        .lookup_entries = engine->program.lookup_entries,
    };
    /* Shortened pieces mean that the slowest walk sets the time, and a long lead adds to that. */
    if (launch_sizes.piece_bytes < knob[ODCT_KNOB_PIECE_BYTES])
        launch_sizes.lead_bytes = ODCT_MIN(launch_sizes.lead_bytes, launch_sizes.piece_bytes);
    return launch_sizes;
}

static bool encodes(const odct_output *output)
{
    while (output && !output->file)
        output = output->next;
    return output;
}

odct_outcome odct_engine_admit(odct_engine *engine, const odct_image *image, uint64_t batch_bytes,
                               odct_device_job **device_job)
{
    odct_launch_sizes launch_sizes = choose_launch_sizes(engine, batch_bytes);
    if (image->header && !image->picture && !odct_is_8_bit_dct(&image->header->frame))
        launch_sizes.deep_group = odct_lazy_fit(&engine->deep, &engine->context, engine->tuning)
                                      .value[ODCT_KNOB_WALK_GROUP];
    if (encodes(image->outputs)) {
        const odct_tuning fitted =
            odct_lazy_fit(&engine->encoder, &engine->context, engine->tuning);
        launch_sizes.forward_group = fitted.value[ODCT_KNOB_BLOCK_GROUP];
        launch_sizes.coding_group = fitted.value[ODCT_KNOB_WALK_GROUP];
        launch_sizes.ample = image->ample;
    }
    *device_job = odct_device_job_create(image, launch_sizes);
    if (!*device_job)
        return ODCT_NO_HOST_MEMORY;
    if (((*device_job)->input.size <= MAX_STREAM_SIZE || image->picture) &&
        odct_footprint_fits(odct_device_job_footprint(*device_job), engine->budget.largest))
        return ODCT_DONE;
    free(*device_job);
    *device_job = NULL;
    return ODCT_TOO_LARGE;
}

/* Half always stays with the lanes. While one resizes, the accounts are ahead of what is freed. */
bool odct_engine_set_aside(odct_engine *engine, uint64_t size)
{
    odct_budget *budget = &engine->budget;
    pthread_mutex_lock(&engine->lock);
    const odct_profile counts = {.pinned_bytes = odct_budget_used(budget).pinned + size};
    const bool has_room = !engine->resizing && budget->aside + size <= budget->total.pinned / 2 &&
                          counts.pinned_bytes <= budget->total.pinned;
    if (has_room) {
        budget->aside += size;
        odct_profiler_count(engine->profiler, &counts);
    }
    pthread_mutex_unlock(&engine->lock);
    return has_room;
}

void odct_engine_take_back(odct_engine *engine, uint64_t size)
{
    pthread_mutex_lock(&engine->lock);
    engine->budget.aside -= size;
    pthread_mutex_unlock(&engine->lock);
}

odct_status odct_engine_create(const odct_engine_params *params, odct_engine **result,
                               odct_error *error)
{
    odct_engine *engine = calloc(1, sizeof *engine);
    if (!engine)
        return ODCT_NO_MEMORY(error);
    engine->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    engine->deep =
        (odct_lazy_program){.kind = ODCT_DEEP_PROGRAM, .lock = PTHREAD_MUTEX_INITIALIZER};
    engine->encoder =
        (odct_lazy_program){.kind = ODCT_ENCODER_PROGRAM, .lock = PTHREAD_MUTEX_INITIALIZER};
    engine->files = params->files;
    engine->pool = params->pool;
    engine->profiler = params->profiler;
    for (unsigned i = 0; i < ODCT_LANES; i++) {
        running_lane *each = &engine->running_lanes[i];
        each->engine = engine;
        each->number = i;
        each->task.argument = each;
        each->chunk.lane = &each->lane;
        each->chunk.programs[ODCT_DECODER_PROGRAM] = &engine->program;
        each->chunk.programs[ODCT_DEEP_PROGRAM] = &engine->deep.program;
        each->chunk.programs[ODCT_ENCODER_PROGRAM] = &engine->encoder.program;
        each->chunk.pool = engine->pool;
        each->chunk.profiler = engine->profiler;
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
    engine->budget = odct_budget_for(&engine->context.info, params->budget);
    *result = engine;
    return ODCT_OK;
}

void odct_engine_close(odct_engine *engine)
{
    for (unsigned i = 0; engine && i < ODCT_LANES; i++)
        odct_lane_destroy(&engine->running_lanes[i].lane, &engine->context);
}

void odct_engine_destroy(odct_engine *engine)
{
    if (!engine)
        return;
    odct_program_destroy(&engine->program);
    odct_program_destroy(&engine->deep.program);
    odct_program_destroy(&engine->encoder.program);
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

const odct_program *odct_engine_deep_program(odct_engine *engine, odct_error *error)
{
    return odct_lazy_build(&engine->deep, &engine->context, error) == ODCT_OK
               ? &engine->deep.program
               : NULL;
}

odct_footprint odct_engine_budget(const odct_engine *engine)
{
    return engine->budget.total;
}

odct_tuning odct_engine_tuning(const odct_engine *engine)
{
    return engine->tuning;
}

void odct_engine_set_tuning(odct_engine *engine, odct_tuning tuning)
{
    engine->tuning = odct_program_fit(&engine->program, tuning);
}
