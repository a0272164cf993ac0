/* The pieces of a sequential or lossless scan, and their runs. */
#include "kernels/huffman.cl"

/* Where the walk of an interval stops short of its end: these bits may be padding. */
enum { MAX_PADDING = 7 };

/* The most blocks in an MCU (T.81, B.2.3). */
enum { MAX_SLOTS = 10 };

/* An outcome is a state, this bit for a bad code or run, and above it the blocks that started. */
enum { STATE_MASK = 0x7FFF, FLAWED = 0x8000 };

typedef struct piece_bounds {
    uint interval, interval_bit;
    uint first_piece; /* The first piece of the restart interval. */
    uint bit, stop;   /* A walk takes the steps that start between these. */
    bool is_last;     /* Whether this is the last piece of its restart interval. */
} piece_bounds;

INLINE piece_bounds find_piece(global uchar *arena, const odct_sequential *scan, uint piece)
{
    global const uint *first_pieces = AT(uint, scan->first_pieces);
    global const uint *starts = AT(uint, scan->stream.starts);
    uint low = 0;
    for (uint high = scan->stream.intervals; high - low > 1;) {
        const uint middle = (low + high) / 2;
        if (first_pieces[middle] <= piece)
            low = middle;
        else
            high = middle;
    }
    piece_bounds bounds = {low, starts[low], first_pieces[low]};
    const uint edge =
        (bounds.interval_bit & -scan->piece_bits) + (piece - bounds.first_piece) * scan->piece_bits;
    bounds.bit = max(edge, bounds.interval_bit);
    bounds.is_last = piece + 1 == first_pieces[low + 1];
    bounds.stop = bounds.is_last ? max(starts[low + 1], bounds.bit + MAX_PADDING) - MAX_PADDING
                                 : edge + scan->piece_bits;
    return bounds;
}

/* This work-item's piece, counted back from the end of run `number`. Before the scan's first piece
 * the count wraps around, to pieces that do not exist. */
INLINE uint piece_with_overlap(const odct_sequential *scan, uint number)
{
    return (number + 1) * scan->run_pieces - (uint)(get_local_size(0) - get_local_id(0));
}

/* The same, but the spare work-items get a piece that does not exist. */
INLINE uint piece_in_run(const odct_sequential *scan, uint number)
{
    const uint piece = piece_with_overlap(scan, number);
    return piece >= number * scan->run_pieces ? piece : UINT_MAX;
}

/* The host lists as many runs as the scan's bytes could make. */
INLINE bool has_run(const odct_sequential *scan, uint number)
{
    return number * scan->run_pieces < scan->piece_count;
}

INLINE uint state_overrun(uint state)
{
    return state & 31;
}

INLINE uint state_zigzag(uint state)
{
    return state >> 5 & 63;
}

INLINE uint set_of(const odct_stream *stream, uint slot)
{
    return stream->set_of_slot >> 2 * slot & 3;
}

INLINE odct_offset marks_of(odct_offset bitmap, uint piece)
{
    return bitmap + 16 * piece;
}

/* The blocks that start before a piece, if intervals had just as many as their bits suggest. */
INLINE uint blocks_before(global uchar *arena, const odct_sequential *scan, uint piece)
{
    return AT(odct_run, scan->runs)[piece / scan->run_pieces].blocks_before +
           AT(odct_walk, scan->walks)[piece].blocks_before;
}

/* Walks from the edge at `bit` to `stop`, and returns the outcome. Each program has its own: that
 * of walk.cl or of differences.cl. */
static uint walk_piece(global uchar *arena, const odct_sequential *scan,
                       local const ushort *entries, uint state, uint bit, uint stop,
                       odct_offset marks);
