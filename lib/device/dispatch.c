/* Giving each chunk a lane and its memory, and seeing it through. A lane holds a thread only while
 * the host has work to do for it. */
#include "device/collect.h"
#include "device/engine_state.h"
#include "util/numbers.h"

/* Room for the weights of earlier chunks: all that random crops of small photos come to. */
#define KEPT_WEIGHTS_SIZE (8 * ODCT_MIB)

/* Slow chunks leave a share of the memory to quick ones, for this many chunks after the last. */
enum { RESERVE_CHUNKS = 16 };

/* Returns false if the lane has to wait for its memory. */
static bool claim_memory(odct_engine *engine, odct_running_lane *to, bool has_weights)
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
static bool assign_chunk(odct_engine *engine, odct_running_lane *to, odct_block_source block_source)
{
    odct_chunk *chunk = &to->chunk;
    chunk->tuning = engine->tuning;
    const uint64_t weights =
        odct_queue_offer(&engine->queues[block_source], engine->budget.share, chunk);
    const bool has_memory = claim_memory(engine, to, weights > 0);
    if (!has_memory && engine->busy)
        return false;
    odct_queue_cut(&engine->queues[block_source], chunk->device_jobs[chunk->count - 1]);
    chunk->alone = engine->busy == 0 && !engine->queues[block_source].first;
    engine->reserve_chunks_left =
        odct_is_slow(block_source) ? engine->reserve_chunks_left - (engine->reserve_chunks_left > 0)
                                   : RESERVE_CHUNKS;
    engine->busy |= 1u << to->number;
    engine->slow |= (unsigned)odct_is_slow(block_source) << to->number;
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
    return !odct_is_slow(block_source) ||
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
        odct_device_job_clear(device_job);
        end(context, outcome, error);
        device_job = next;
    }
}

/* Frees the lane, then ends the device jobs. */
static void end_chunk(odct_running_lane *mine, odct_outcome failure, const odct_error *error)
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
    return odct_commands_are_done(&((odct_running_lane *)argument)->chunk.commands);
}

static void finish_files(void *argument)
{
    odct_running_lane *mine = argument;
    odct_error error;
    const odct_status status = odct_collect_finish(&mine->chunk, &error);
    end_chunk(mine, status == ODCT_OK ? ODCT_DONE : ODCT_DEVICE_FAILED, &error);
}

static void finish_chunk(void *argument)
{
    odct_running_lane *mine = argument;
    if (odct_chunk_go_on(&mine->chunk)) {
        odct_pool_watch(mine->engine->pool, &mine->task, 0, is_through);
        return;
    }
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
static odct_status resize(odct_running_lane *mine, odct_error *error)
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

static odct_status add_kernels(odct_running_lane *mine, odct_lazy_program *lazy, odct_error *error)
{
    const odct_status status = odct_lazy_build(lazy, &mine->engine->context, error);
    return status == ODCT_OK ? odct_kernels_create(&lazy->program, &mine->lane.kernels, error)
                             : status;
}

static bool needs_steps_program(const odct_device_job *device_job)
{
    for (uint32_t i = 0; i < device_job->step_list_count; i++)
        if (odct_stage_program(odct_stage_of_launch(device_job->step_lists[i].launch)) ==
            ODCT_STEPS_PROGRAM)
            return true;
    return false;
}

static odct_status prepare_lazy_programs(odct_running_lane *mine, odct_error *error)
{
    odct_engine *engine = mine->engine;
    bool is_deep = false, has_jpeg = false, has_png = false, has_steps = false;
    for (size_t i = 0; i < mine->chunk.count; i++) {
        is_deep |= mine->chunk.device_jobs[i]->launch_sizes.deep_group != 0;
        has_jpeg |= mine->chunk.device_jobs[i]->needs.tiles[ODCT_STAGE_PLACE] != 0;
        has_png |= mine->chunk.device_jobs[i]->needs.tiles[ODCT_STAGE_IDAT_PLACE] != 0;
        has_steps = has_steps || needs_steps_program(mine->chunk.device_jobs[i]);
    }
    odct_status status = is_deep ? add_kernels(mine, &engine->deep, error) : ODCT_OK;
    if (status == ODCT_OK && has_steps)
        status = add_kernels(mine, &engine->steps, error);
    if (status == ODCT_OK && has_png)
        status = add_kernels(mine, &engine->png, error);
    return status == ODCT_OK && has_jpeg ? add_kernels(mine, &engine->encoder, error) : status;
}

static void start_chunk(void *argument)
{
    odct_running_lane *mine = argument;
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
