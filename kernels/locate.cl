/* Finding where each block of a synchronised scan starts, and its DC term. Both kernels have a
 * work-item per piece and a work-group per run.
 *
 *   odct_locate   walks the piece once more, now from its true state; writes the index, with DC
 *                 terms relative to the piece; and checks all that libjpeg-turbo would warn about
 *   odct_predict  sums up the DC differences before each piece */

/* The blocks that start before a piece, if intervals had just as many as their bits suggest. */
INLINE uint blocks_before(global uchar *arena, const odct_sequential *scan, uint piece)
{
    return AT(odct_run, scan->runs)[piece / scan->run_pieces].blocks_before +
           AT(odct_walk, scan->walks)[piece].blocks_before;
}

/* Returns the sums of the piece's DC differences. */
INLINE int4 locate_piece(global uchar *arena, const odct_sequential *scan,
                         local const ushort *lookups, uint piece)
{
    const odct_stream *stream = &scan->stream;
    global const odct_code *codes = AT(odct_code, stream->codes);
    global uint2 *index = AT(uint2, scan->index); /* Each an odct_block_start, stored at once. */
    const piece_bounds bounds = find_piece(arena, scan, piece);
    const uint state = AT(odct_walk, scan->walks)[piece].entry;
    const uint first_block = bounds.interval * stream->interval_blocks;
    const uint end_block = min(first_block + stream->interval_blocks, stream->blocks);

    reader in = reader_at(AT(uint, stream->words), bounds.bit + state_overrun(state));
    uint zigzag = state_zigzag(state);
    uint block = first_block + blocks_before(arena, scan, piece) -
                 blocks_before(arena, scan, bounds.first_piece) - (zigzag != 0);
    uint slot = block % stream->slots;
    uint tables = slot_tables(stream, slot);
    uint table = tables + (zigzag ? LOOKUP_ENTRIES : 0);
    int4 sums = 0;
    bool regular = true;
    while (in.bit < bounds.end && block < end_block) {
        const uint window = peek(&in);
        uint symbol;
        DECODE(symbol, lookups + table, codes + table / LOOKUP_ENTRIES, window);
        skip(&in, symbol_length(symbol));
        if (zigzag == 0) {
            const int component = stream->component_of_slot >> 2 * slot & 3;
            sums += ((int4)(0, 1, 2, 3) == component) & symbol_value(symbol, window);
            const uint dc = component & 2 ? (component & 1 ? sums.w : sums.z)
                                          : (component & 1 ? sums.y : sums.x);
            index[block] = (uint2)(piece, (in.bit - bounds.bit) | dc << 16);
        }
        zigzag += symbol_advance(symbol);
        table = tables + ac_table(stream, zigzag, in.bit, bounds.end);
        if (zigzag >= 64) {
            regular &= zigzag == 64 || symbol >> 5 == END_OF_BAND << 4;
            zigzag = 0;
            block++;
            slot = slot + 1 == stream->slots ? 0 : slot + 1;
            table = tables = slot_tables(stream, slot);
        }
    }
    if (bounds.is_last)
        regular &= block == end_block && zigzag == 0 && ends_cleanly(in.bit, bounds.end);
    else
        regular &= in.bit >= bounds.end;
    if (!regular)
        atomic_or(&AT(odct_flags, stream->flags)->irregular, 1);
    return sums;
}

kernel void odct_locate(global uchar *arena, odct_offset tiles, local uint4 *tables)
{
    local uint4 partial[ODCT_MAX_GROUP];
    const odct_tile tile = my_tile(arena, tiles);
    if (!tile.descriptor)
        return;
    const odct_sequential scan = *AT(odct_sequential, tile.descriptor);
    if (AT(odct_flags, scan.stream.flags)->unsettled)
        return;
    load_lookups(tables, AT(ushort, scan.stream.lookups), scan.stream.code_count);
    barrier(CLK_LOCAL_MEM_FENCE);

    const uint piece = piece_in_run(&scan, tile.number);
    int4 sums = 0;
    if (piece < scan.piece_count)
        sums = locate_piece(arena, &scan, (local const ushort *)tables, piece);
    uint4 total;
    const uint4 before = sum_before(as_uint4(sums), partial, &total);
    if (piece < scan.piece_count)
        vstore4(convert_ushort4(before), 0, AT(odct_walk, scan.walks)[piece].dc_before);
    if (get_local_id(0) == 0)
        vstore4(convert_ushort4(total), 0, AT(odct_run, scan.runs)[tile.number].dc);
    REJOIN();
}

/* libjpeg-turbo keeps the low 16 bits of a DC term, so sums modulo 2^16 are exact. */
kernel void odct_predict(global uchar *arena, odct_offset tiles)
{
    local uint4 partial[ODCT_MAX_GROUP];
    const odct_tile tile = my_tile(arena, tiles);
    if (!tile.descriptor)
        return;
    const odct_sequential scan = *AT(odct_sequential, tile.descriptor);
    if (!is_located(arena, scan.stream.flags))
        return;
    global const odct_walk *walks = AT(odct_walk, scan.walks);
    const uint item = get_local_id(0), items = get_local_size(0);
    const uint run_start = tile.number * scan.run_pieces;

    /* The earlier runs count from the one where the interval that reaches into this run began. */
    const uint first_run = find_piece(arena, &scan, run_start).first_piece / scan.run_pieces;
    uint4 share = 0, carried;
    for (uint number = first_run + item; number < tile.number; number += items)
        share += convert_uint4(vload4(0, AT(odct_run, scan.runs)[number].dc));
    sum_before(share, partial, &carried);

    const uint piece = piece_in_run(&scan, tile.number);
    if (piece < scan.piece_count) {
        const piece_bounds bounds = find_piece(arena, &scan, piece);
        ushort4 dc =
            vload4(0, walks[piece].dc_before) - vload4(0, walks[bounds.first_piece].dc_before);
        if (bounds.first_piece < run_start)
            dc += convert_ushort4(carried);
        global odct_base *base = AT(odct_base, scan.bases) + piece;
        base->bit = bounds.bit;
        vstore4(dc, 0, base->dc);
    }
    REJOIN();
}
