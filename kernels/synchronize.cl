/* Finding the decoder's state at the edge of every piece of a sequential or lossless scan.
 *
 * A Huffman decoder started at a wrong bit soon falls into step with the true one. So a work-item
 * starts a little before its piece, and notes its state on entry and on exit. A piece whose entry
 * is not the exit of the one before is walked again from there. The first piece of an interval
 * starts in a known state, so once all entries match, all are right, by induction.
 *
 *   odct_synchronize   a work-group per run of pieces: all of the above, within the run. Its spare
 *                      work-items repeat the end of the run before, so that seams rarely break.
 *   odct_mend          a work-group per run: again, if its entry is not the last run's exit
 *   odct_settle        a work-group per scan: mends what is left in order, and counts the blocks
 *
 * Work-groups never wait for each other. */
#include "kernels/pieces.cl"

/* In a flat area the walks never fall into step, so each round would walk most pieces again and fix
 * only one. Once a run has spent this much on each piece, a round walks only that one. Photos take
 * under a fifth of it. */
enum { MAX_REWALKED_BITS = 8 * 1024 };

/* A run of pieces in local memory. */
typedef struct run_state {
    union {
        partial_sums partial;
        struct {
            uint bit[ODCT_MAX_GROUP], stop[ODCT_MAX_GROUP];
            uint outcome[ODCT_MAX_GROUP]; /* What walk_piece() returned for each piece. */
            ushort entry[ODCT_MAX_GROUP];
            ushort queue[ODCT_MAX_GROUP]; /* The pieces to walk again. */
        } pieces;
    } shared;
    uint queued, recalled;
    uint first_queued; /* The earliest piece in the queue, if only that is to be walked. */
} run_state;

/* A state in which to enter a piece, and what walk_piece() makes of it. */
typedef struct passage {
    uint entry, outcome;
} passage;

/* The walks of a piece that its work-item remembers. */
typedef struct known_walks {
    passage guess, last; /* Each has its marks in a bitmap. */
    passage earlier;     /* The walk before the last, whose marks are gone. */
} known_walks;

/* Passes exits on for as long as that takes no walk: a piece that is offered an entry that it has
 * had still knows the outcome. So the true state overtakes the false ones that are working their
 * way through the pieces, as soon as any of them has fallen into step. The whole group must call
 * it. Returns the entry that this work-item's piece should have. */
INLINE uint recall_walks(local run_state *run, bool follows, uint first_entry, known_walks known,
                         uint *entry)
{
    const uint item = get_local_id(0);
    uint wanted, recalled;
    do {
        if (item == 0)
            run->recalled = 0;
        wanted = item ? run->shared.pieces.outcome[item - 1] & STATE_MASK : first_entry;
        barrier(CLK_LOCAL_MEM_FENCE);
        const bool is_guess = wanted == known.guess.entry, is_last = wanted == known.last.entry;
        if (follows && wanted != *entry && (is_guess || is_last || wanted == known.earlier.entry)) {
            *entry = wanted;
            run->shared.pieces.outcome[item] = is_guess  ? known.guess.outcome
                                               : is_last ? known.last.outcome
                                                         : known.earlier.outcome;
            atomic_or(&run->recalled, 1);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        recalled = run->recalled;
        barrier(CLK_LOCAL_MEM_FENCE);
    } while (recalled);
    return wanted;
}

/* Walks pieces again until each one enters as the one before it exits, and stores those of the run.
 * The first work-item gets `first_entry`. The whole group must call it. Returns the number of
 * rounds, which is at most the size of the group, because each round fixes one more piece for good.
 */
INLINE uint settle_run(global uchar *arena, const odct_sequential *scan, uint number, uint piece,
                       local const ushort *entries, local run_state *run, piece_bounds bounds,
                       passage guess, passage latest, uint first_entry)
{
    const uint item = get_local_id(0);
    const bool follows = piece < scan->piece_count && piece != bounds.first_piece;
    run->shared.pieces.bit[item] = bounds.bit;
    const bool is_in_run = piece_in_run(scan, number) < scan->piece_count;
    run->shared.pieces.stop[item] = bounds.stop;
    run->shared.pieces.outcome[item] = latest.outcome;
    barrier(CLK_LOCAL_MEM_FENCE);

    known_walks known = {guess, latest, latest};
    uint entry = latest.entry, rounds = 0, walks = 0, queued;
    do {
        const bool in_order = walks * scan->piece_bits > MAX_REWALKED_BITS * get_local_size(0);
        if (item == 0) {
            run->queued = 0;
            run->first_queued = UINT_MAX;
        }
        const uint wanted = recall_walks(run, follows, first_entry, known, &entry);
        /* A piece that has recalled its earlier walk takes it again, for the marks. */
        const bool is_queued = follows && wanted != guess.entry && wanted != known.last.entry;
        if (is_queued) {
            run->shared.pieces.entry[item] = wanted;
            run->shared.pieces.queue[atomic_inc(&run->queued)] = item;
            if (in_order)
                atomic_min(&run->first_queued, item);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        /* The first work-items take the queue, so that the few walks fill few SIMD units. */
        queued = run->queued;
        const bool is_walked = is_queued && (!in_order || item == run->first_queued);
        if (item < (in_order ? min(queued, 1u) : queued)) {
            const uint i = in_order ? run->first_queued : run->shared.pieces.queue[item];
            const uint theirs = piece_with_overlap(scan, number) - item + i;
            run->shared.pieces.outcome[i] =
                walk_piece(arena, scan, entries, run->shared.pieces.entry[i],
                           run->shared.pieces.bit[i], run->shared.pieces.stop[i],
                           theirs >= number * scan->run_pieces ? marks_of(scan->marks, theirs) : 0);
        }
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        if (is_walked) {
            known.earlier = known.last;
            entry = wanted;
            known.last = (passage){entry, run->shared.pieces.outcome[item]};
        }
        rounds += queued != 0;
        walks += queued;
    } while (queued);

    const uint outcome = run->shared.pieces.outcome[item];
    barrier(CLK_LOCAL_MEM_FENCE);
    uint total;
    const uint before = sum_before(is_in_run ? outcome >> 16 : 0, &run->shared.partial, &total);
    if (is_in_run) {
        global odct_walk *walk = AT(odct_walk, scan->walks) + piece;
        walk->entry = entry;
        walk->outcome = outcome;
        walk->guessed_entry = guess.entry;
        walk->guessed_outcome = guess.outcome;
        walk->blocks_before = before;
    }
    if (item + 1 == get_local_size(0)) {
        AT(odct_run, scan->runs)[number].exit = outcome & STATE_MASK;
        AT(odct_run, scan->runs)[number].blocks = total;
    }
    return rounds;
}

/* Whether run `number`, which is not the first, fails to continue from `exit`. */
INLINE bool is_broken(global uchar *arena, const odct_sequential *scan, uint number, uint exit)
{
    const uint piece = number * scan->run_pieces;
    return AT(odct_walk, scan->walks)[piece].entry != exit &&
           find_piece(arena, scan, piece).first_piece != piece;
}

/* Settles a stored run again, from a new first entry. */
INLINE uint mend_run(global uchar *arena, const odct_sequential *scan, uint number,
                     local const ushort *entries, local run_state *run, uint first_entry)
{
    const uint piece = piece_in_run(scan, number);
    piece_bounds bounds = {0};
    passage guess = {0}, latest = {0, first_entry}; /* Spare work-items pass the entry on. */
    if (piece < scan->piece_count) {
        global const odct_walk *walk = AT(odct_walk, scan->walks) + piece;
        bounds = find_piece(arena, scan, piece);
        guess = (passage){walk->guessed_entry, walk->guessed_outcome};
        latest = (passage){walk->entry, walk->outcome};
    }
    return settle_run(arena, scan, number, piece, entries, run, bounds, guess, latest, first_entry);
}

kernel void odct_synchronize(global uchar *arena, odct_offset tiles, local uint4 *tables)
{
    local run_state run;
    const odct_tile tile = my_tile(arena, tiles);
    const odct_sequential scan = *AT(odct_sequential, tile.descriptor);
    if (!has_run(&scan, tile.number))
        return;
    local const ushort *entries = (local const ushort *)tables;
    load_lookups(tables, AT(ushort, scan.stream.entries), scan.stream.sets * scan.stream.set_size);
    barrier(CLK_LOCAL_MEM_FENCE);

    const uint piece = piece_with_overlap(&scan, tile.number);
    piece_bounds bounds = {0};
    passage guess = {0};
    if (piece < scan.piece_count) {
        bounds = find_piece(arena, &scan, piece);
        const uint lead = min(scan.lead_bits, bounds.bit - bounds.interval_bit);
        const bool is_spare = piece != piece_in_run(&scan, tile.number);
        guess.entry =
            walk_piece(arena, &scan, entries, 0, bounds.bit - lead, bounds.bit, 0) & STATE_MASK;
        guess.outcome = walk_piece(arena, &scan, entries, guess.entry, bounds.bit, bounds.stop,
                                   is_spare ? 0 : marks_of(scan.guessed_marks, piece));
    }
    settle_run(arena, &scan, tile.number, piece, entries, &run, bounds, guess, guess, guess.entry);
    if (get_local_id(0) + 1 == get_local_size(0)) {
        global odct_run *stored = AT(odct_run, scan.runs) + tile.number;
        stored->first_exit = stored->exit;
    }
    REJOIN();
}

kernel void odct_mend(global uchar *arena, odct_offset tiles, local uint4 *tables)
{
    local run_state run;
    const odct_tile tile = my_tile(arena, tiles);
    const odct_sequential scan = *AT(odct_sequential, tile.descriptor);
    if (tile.number == 0 || !has_run(&scan, tile.number))
        return;
    /* Not `exit`, which the group before may be changing. */
    const uint first_entry = AT(odct_run, scan.runs)[tile.number - 1].first_exit;
    if (!is_broken(arena, &scan, tile.number, first_entry))
        return;
    load_lookups(tables, AT(ushort, scan.stream.entries), scan.stream.sets * scan.stream.set_size);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    mend_run(arena, &scan, tile.number, (local const ushort *)tables, &run, first_entry);
    REJOIN();
}

/* The first broken run from `first` on, or `count`. The whole group must call it. */
INLINE uint find_broken(global uchar *arena, const odct_sequential *scan, uint first, uint count,
                        local uint *found)
{
    global const odct_run *runs = AT(odct_run, scan->runs);
    if (get_local_id(0) == 0)
        *found = count;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    for (uint number = first + get_local_id(0); number < count; number += get_local_size(0))
        if (is_broken(arena, scan, number, runs[number - 1].exit))
            atomic_min(found, number);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    const uint number = *found;
    barrier(CLK_LOCAL_MEM_FENCE);
    return number;
}

kernel void odct_settle(global uchar *arena, odct_offset tiles, local uint4 *tables)
{
    local run_state run;
    local uint found;
    const odct_tile tile = my_tile(arena, tiles);
    const odct_sequential scan = *AT(odct_sequential, tile.descriptor);
    global odct_run *runs = AT(odct_run, scan.runs);
    const uint item = get_local_id(0), items = get_local_size(0);
    const uint count = (scan.piece_count + scan.run_pieces - 1) / scan.run_pieces;

    uint broken = find_broken(arena, &scan, 1, count, &found);
    load_lookups(tables, AT(ushort, scan.stream.entries),
                 broken < count ? scan.stream.sets * scan.stream.set_size : 0);
    for (uint spent = 0; broken < count && spent < scan.patience;) {
        spent += scan.piece_bits * mend_run(arena, &scan, broken, (local const ushort *)tables,
                                            &run, runs[broken - 1].exit);
        broken = find_broken(arena, &scan, broken + 1, count, &found);
    }
    if (item == 0 && broken < count)
        AT(odct_flags, scan.stream.flags)->unsettled = 1;

    uint carried = 0;
    for (uint first = 0; first < count; first += items) {
        const uint number = first + item;
        uint total;
        const uint before =
            sum_before(number < count ? runs[number].blocks : 0, &run.shared.partial, &total);
        if (number < count)
            runs[number].blocks_before = carried + before;
        carried += total;
    }
    REJOIN();
}
