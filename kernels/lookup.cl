/* Building the lookup tables of Huffman codes: a work-group per table. */
#include "kernels/huffman.cl"

/* Extends a symbol by the later ones whose codes end within the window's first ODCT_LOOKUP_BITS. */
static uint search_symbols(global const odct_code *code, uint window, uint symbols)
{
    while (symbol_length(symbols) < ODCT_LOOKUP_BITS &&
           symbol_advance(symbols) <= MULTI_SYMBOL_REACH) {
        const uint next = search_symbol(code, window << symbol_length(symbols));
        if (symbol_advance(next) == BAD_CODE ||
            symbol_length(symbols) + symbol_length(next) - symbol_size(next) > ODCT_LOOKUP_BITS)
            break;
        const uint moved = symbol_advance(next) == END_OF_BAND ? 0 : symbol_advance(symbols);
        symbols = next + symbol_length(symbols) + (moved << 9);
    }
    return symbols;
}

kernel void odct_build_lookup(global uchar *arena, odct_offset tiles)
{
    const odct_tile tile = my_tile(arena, tiles);
    const odct_lookup lookup = AT(odct_lookup, tile.descriptor)[tile.number];
    global const odct_code *code = AT(odct_code, lookup.code);
    for (uint i = get_local_id(0); i < LOOKUP_ENTRIES; i += get_local_size(0)) {
        const bool in_tail = i + LOOKUP_TAIL < i << LOOKUP_SHIFT;
        const uint prefix = in_tail ? i + LOOKUP_TAIL : i << LOOKUP_SHIFT;
        const bool fits = in_tail || prefix < code->limit[ODCT_LOOKUP_BITS - 1];
        uint symbol = fits ? search_symbol(code, prefix << 16) : 0;
        if (symbol_advance(symbol) == BAD_CODE)
            symbol = 0;
        if (symbol && lookup.next_code)
            symbol = search_symbols(AT(odct_code, lookup.next_code), prefix << 16, symbol);
        AT(ushort, lookup.entries)[i] = symbol;
    }
}
