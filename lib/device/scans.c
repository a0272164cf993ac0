/* Reserving and filling what the kernels need to find the blocks of an image's scans. The host does
 * not look at their bytes. */
#include "device/scans.h"

#include "device/codes.h"
#include "util/numbers.h"

/* A progressive scan is walked in about this many launches, of at most this many blocks. More
 * stretches let the scans of a component overlap more, but each lasts as long as its slowest scan.
 */
enum { STRETCHES = 6, MIN_STRETCH_BLOCKS = 64, MAX_STRETCH_BLOCKS = 4096 };

/* A first pass that never synchronises is walked in order within one launch. So only this many
 * bytes of a component take that way, and the rest are traced. */
enum { MAX_FIRST_PASS_BYTES = 1 << 21 };

/* Runs overlap by this much as they synchronise. Nearly every walk of a photo is in step by then.
 */
enum { OVERLAP_BYTES = 1024 };

/* A flat area repeats one pattern of bits, on which a walk can stay out of step for good. So many
 * bytes of that are walked in order: more if libjpeg-turbo could not take the file over. */
enum { PATIENCE_BYTES = 1 << 17, LAST_RESORT_PATIENCE_BYTES = 1 << 26 };

/* What the scans of an image share. */
typedef struct listing {
    odct_booking *booking;
    const odct_image *image;
    odct_launch_sizes launch_sizes;
    odct_offset input;
    odct_plane_source *sources;
    struct chain {
        odct_offset masks;
        uint32_t traced;             /* The count of its scans so far that odct_trace takes. */
        odct_progressive *last_pass; /* The last one that odct_first_passes takes, or NULL. */
        uint64_t pass_bytes;         /* The size of all of those. */
    } chains[ODCT_MAX_COMPONENTS];   /* One chain for the AC scans of each component. */
} listing;

static void fill_memberships(const odct_order *order, const odct_filling *filling)
{
    const odct_frame *frame = &filling->image->header->frame;
    const odct_scan *scan = order->subject;
    for (uint32_t i = 0, slot = 0; i < scan->components; i++) {
        const uint32_t c = scan->component[i];
        const odct_component *own = &frame->component[c];
        *(odct_membership *)(filling->staging + order->memberships[c]) =
            scan->components == 1
                ? (odct_membership){order->at, 1, 1, own->blocks_wide, 0}
                : (odct_membership){order->at, own->h, own->v, frame->mcus_wide, slot};
        slot += own->h * own->v;
    }
}

static odct_order *reserve_stream(listing *list, const odct_scan *scan, size_t descriptor_size)
{
    odct_booking *booking = list->booking;
    const odct_frame *frame = &list->image->header->frame;
    const uint64_t size = scan->coded.size;
    /* Wherever they come to lie, the bytes start less than 16 into their first tile. */
    const uint64_t tiles = ODCT_DIV_UP(size + 15, ODCT_UNSTUFF_TILE);
    odct_order *order = odct_reserve_order(booking, descriptor_size);
    odct_stream *stream = &order->stream;
    stream->flags = booking->flags;
    stream->coded =
        list->input + (odct_offset)(scan->coded.data - list->image->script->scans->coded.data);
    stream->coded_size = (uint32_t)size;
    stream->ends_image = !frame->multi_scan;
    stream->tallies = odct_reserve(booking, ODCT_PART_WORK, tiles * 2 * sizeof(uint32_t));
    stream->words = odct_reserve(booking, ODCT_PART_WORK, size + ODCT_STREAM_SLACK);
    stream->starts =
        odct_reserve(booking, ODCT_PART_WORK, (scan->intervals + UINT64_C(1)) * sizeof(uint32_t));
    stream->intervals = scan->intervals;
    stream->interval_blocks = scan->interval_blocks;
    stream->blocks = scan->blocks;
    stream->slots = scan->slots;
    odct_reserve_codes(booking, frame, scan, list->launch_sizes.lookup_entries, stream);
    odct_reserve_tiles(booking, order, ODCT_STAGE_COUNT_BYTES, tiles);
    odct_reserve_tiles(booking, order, ODCT_STAGE_UNSTUFF, tiles);

    for (uint32_t i = 0; i < scan->components; i++) {
        odct_plane_source *source = &list->sources[scan->component[i]];
        order->memberships[scan->component[i]] =
            source->at + source->count++ * (uint32_t)sizeof(odct_membership);
    }
    order->fill = fill_memberships;
    order->subject = scan;
    return order;
}

static uint32_t period_of(const odct_stream *stream)
{
    const uint32_t pattern = stream->set_of_slot, slots = stream->slots;
    for (uint32_t period = 1; period < slots; period++)
        if (slots % period == 0 && pattern >> 2 * period == pattern % (1u << 2 * (slots - period)))
            return period;
    return slots;
}

/* Only the kernels learn the true count. */
static uint64_t most_pieces(const listing *list, const odct_scan *scan)
{
    return scan->coded.size / list->launch_sizes.piece_bytes + scan->intervals;
}

/* Reserves what synchronising in groups of this size takes, in the stage `first` and the next two.
 * Returns the count of runs. */
static uint64_t reserve_walks(listing *list, odct_order *order, uint32_t group, odct_stage first)
{
    odct_booking *booking = list->booking;
    const odct_launch_sizes launch_sizes = list->launch_sizes;
    const bool has_fallback = odct_libjpeg_knows(&list->image->header->frame);
    odct_sequential *scan = &order->sequential;
    scan->period = period_of(&scan->stream);
    scan->piece_bits = 8 * launch_sizes.piece_bytes;
    scan->patience = 8 * (has_fallback ? PATIENCE_BYTES : LAST_RESORT_PATIENCE_BYTES);
    scan->run_pieces = group - ODCT_MIN(OVERLAP_BYTES / launch_sizes.piece_bytes, group / 16);
    booking->layout.tables =
        ODCT_MAX(booking->layout.tables, scan->stream.sets * scan->stream.set_size);

    const uint64_t intervals = scan->stream.intervals, pieces = most_pieces(list, order->subject);
    const uint64_t runs = ODCT_DIV_UP(pieces, scan->run_pieces);
    scan->first_pieces = odct_reserve(booking, ODCT_PART_WORK, (intervals + 1) * sizeof(uint32_t));
    scan->walks = odct_reserve(booking, ODCT_PART_WORK, pieces * sizeof(odct_walk));
    scan->runs = odct_reserve(booking, ODCT_PART_WORK, runs * sizeof(odct_run));
    odct_reserve_tiles(booking, order, ODCT_STAGE_CUT, 1);
    odct_reserve_tiles(booking, order, first, runs);
    odct_reserve_tiles(booking, order, first + 1, runs);
    odct_reserve_tiles(booking, order, first + 2, 1);
    return runs;
}

static void reserve_sequential(listing *list, const odct_scan *from)
{
    odct_booking *booking = list->booking;
    const odct_launch_sizes launch_sizes = list->launch_sizes;
    odct_order *order = reserve_stream(list, from, sizeof(odct_sequential));
    odct_sequential *scan = &order->sequential;
    const uint64_t runs = reserve_walks(list, order, launch_sizes.group, ODCT_STAGE_SYNCHRONIZE);
    /* With few slots to tell apart, a walk falls into step sooner. */
    scan->lead_bits =
        (scan->period > 3 || launch_sizes.lead_bytes < 128 ? 8 : 4) * launch_sizes.lead_bytes;

    const uint64_t pieces = most_pieces(list, from);
    const uint64_t mark_step = ODCT_ROUND_UP(16 * pieces, ODCT_ALIGNMENT);
    const uint64_t bitmap_size = mark_step * (launch_sizes.piece_bytes / 16);
    scan->mark_step = (uint32_t)mark_step;
    scan->guessed_marks = odct_reserve(booking, ODCT_PART_WORK, bitmap_size);
    scan->marks = odct_reserve(booking, ODCT_PART_WORK, bitmap_size);
    scan->bases = odct_reserve(booking, ODCT_PART_WORK, pieces * sizeof(odct_base));
    scan->index =
        odct_reserve(booking, ODCT_PART_WORK, (uint64_t)from->blocks * sizeof(odct_block_start));
    odct_reserve_tiles(booking, order, ODCT_STAGE_LOCATE, runs);
    odct_reserve_tiles(booking, order, ODCT_STAGE_PREDICT, runs);
}

static void reserve_lossless(listing *list, const odct_scan *from)
{
    odct_order *order = reserve_stream(list, from, sizeof(odct_lossless));
    odct_lossless *scan = &order->lossless;
    const uint64_t runs =
        reserve_walks(list, order, list->launch_sizes.deep_group, ODCT_STAGE_LOSSLESS_SYNCHRONIZE);
    scan->walked.lead_bits = 8 * list->launch_sizes.lead_bytes;
    scan->row_samples = from->row_blocks;
    scan->pitch = ODCT_ROUND_UP(2 * from->row_blocks, 32);
    scan->differences = odct_reserve(list->booking, ODCT_PART_SCRATCH,
                                     (uint64_t)scan->pitch * (from->blocks / from->row_blocks));
    odct_reserve_tiles(list->booking, order, ODCT_STAGE_DIFFERENCES, runs);
}

/* Returns false if the scan has to be traced. The kernel clears the masks, so it must come first.
 */
static bool reserve_first_pass(listing *list, odct_order *order, struct chain *chain)
{
    const odct_scan *from = order->subject;
    if (from->refines || from->intervals > 1 || (chain->traced && !chain->last_pass) ||
        chain->pass_bytes + from->coded.size > MAX_FIRST_PASS_BYTES)
        return false;
    if (chain->last_pass)
        chain->last_pass->next_pass = order->at;
    else
        odct_reserve_tiles(list->booking, order, ODCT_STAGE_FIRST_PASSES, 1);
    chain->last_pass = &order->progressive;
    chain->pass_bytes += from->coded.size;
    return true;
}

static void reserve_progressive(listing *list, const odct_scan *from)
{
    odct_booking *booking = list->booking;
    const uint64_t blocks = from->blocks;
    odct_order *order = reserve_stream(list, from, sizeof(odct_progressive));
    odct_progressive *scan = &order->progressive;
    scan->first = from->first;
    scan->last = from->last;
    scan->shift = from->shift;
    scan->refines = from->refines;
    if (from->first > 0 || !from->refines)
        scan->index = odct_reserve(booking, ODCT_PART_WORK,
                                   blocks * (from->first ? sizeof(uint32_t) : sizeof(uint16_t)));
    if (from->first > 0) {
        struct chain *chain = &list->chains[from->component[0]];
        scan->has_masks = chain->traced || chain->last_pass;
        if (!scan->has_masks)
            chain->masks = odct_reserve(booking, ODCT_PART_WORK, blocks * sizeof(uint64_t));
        scan->masks = chain->masks;
        if (reserve_first_pass(list, order, chain))
            return;
        scan->delay = chain->traced++;
    }
    const uint32_t even_stretch = ODCT_DIV_UP(from->blocks, STRETCHES);
    scan->stretch_blocks = ODCT_CLAMP(even_stretch, MIN_STRETCH_BLOCKS, MAX_STRETCH_BLOCKS);
    odct_reserve_tiles(booking, order, ODCT_STAGE_TRACE, 1);
    const uint32_t steps = scan->delay + ODCT_DIV_UP(from->blocks, scan->stretch_blocks);
    booking->layout.trace_steps = ODCT_MAX(booking->layout.trace_steps, steps);
}

/* Scans that no output needs are walked too: a fault in them is a warning. */
void odct_reserve_scans(odct_booking *booking, const odct_image *image,
                        odct_launch_sizes launch_sizes, odct_offset input,
                        odct_plane_source sources[ODCT_MAX_COMPONENTS])
{
    const odct_script *script = image->script;
    listing list = {.booking = booking,
                    .image = image,
                    .launch_sizes = launch_sizes,
                    .input = input,
                    .sources = sources};
    for (uint32_t c = 0; c < image->header->frame.components; c++)
        sources[c] = (odct_plane_source){
            odct_reserve(booking, ODCT_PART_UPLOAD, script->count * sizeof(odct_membership)), 0};
    for (const odct_scan *scan = script->scans; scan < script->scans + script->count; scan++) {
        if (odct_is_lossless(&image->header->frame))
            reserve_lossless(&list, scan);
        else if (image->block_source == ODCT_FROM_SEQUENTIAL)
            reserve_sequential(&list, scan);
        else
            reserve_progressive(&list, scan);
    }
}
