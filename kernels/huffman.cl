/* Reading Huffman codes, through the tables that lookup.cl builds.
 *
 * A symbol is decoded to 16 bits:
 *   0-4    the bits that it takes, with those of its value
 *   5-8    the bits of its value, or of the length of a run of ended bands
 *   9-15   how far it moves the zigzag index; END_OF_BAND and BAD_CODE move it past the end
 * A table entry of 0 stands for a code that is bad, or too long for the table.
 *
 * The walks that only look for the starts of blocks need no values. They take multi-symbol lookups:
 * as many symbols as one lookup can see, described like the last of them but with their bits and
 * moves summed. On photos that saves about half of the steps. */
#include "kernels/common.cl"
#include "kernels/scans.h"

#define LOOKUP_ENTRIES ODCT_LOOKUP_ENTRIES(ODCT_LOOKUP_BITS)
#define LOOKUP_SHIFT (16 - ODCT_LOOKUP_BITS)
#define LOOKUP_TAIL (65536 - LOOKUP_ENTRIES)

/* A run that overshoots its block leaves the index from 65 to 79, and nothing else does. */
enum { END_OF_BAND = 80, BAD_CODE = 100 };

/* The symbols of a multi-symbol lookup before its last move the zigzag index by at most this much.
 */
enum { MULTI_SYMBOL_REACH = 6 };

INLINE uint symbol_length(uint symbol)
{
    return symbol & 31;
}

INLINE uint symbol_size(uint symbol)
{
    return symbol >> 5 & 15;
}

INLINE uint symbol_advance(uint symbol)
{
    return symbol >> 9;
}

/* The bits after the code. `window` holds the 32 bits from the code on. */
INLINE uint symbol_bits(uint symbol, uint window)
{
    return window >> (32 - symbol_length(symbol)) & ((1u << symbol_size(symbol)) - 1);
}

/* The bits after the code as a signed value (T.81, F.2.2.1): with a first bit of 0 they are
 * extended with ones, and one is added. */
INLINE int symbol_value(uint symbol, uint window)
{
    const uint rest = window << ((symbol - symbol_size(symbol)) & 31);
    const int extension = ~((int)rest >> 31);
    return (int)bits_from(extension, rest, symbol_size(symbol)) - extension;
}

/* Decodes without a lookup table. */
static uint search_symbol(global const odct_code *code, uint window)
{
    const uint prefix = window >> 16;
    uint length = 1;
    for (uint step = 8; step > 0; step /= 2)
        length += prefix >= code->limit[length + step - 2] ? step : 0;
    if (prefix >= code->limit[15])
        return 16 | BAD_CODE << 9;

    const uint byte = code->symbols[(code->base[length - 1] + (prefix >> (16 - length))) & 255];
    uint size = byte & 15, advance = (byte >> 4) + 1;
    if (code->kind != ODCT_DC_CODE && size == 0 && advance < 16) {
        size = advance - 1;
        advance = size && code->kind == ODCT_AC_CODE ? BAD_CODE : END_OF_BAND;
    }
    return (length + size) | size << 5 | advance << 9;
}

/* Most of a table is indexed by the first ODCT_LOOKUP_BITS. Long codes start with many ones, so its
 * tail is indexed by all 16 bits, and the larger index is always the one that applies. */
INLINE uint lookup_index(uint window)
{
    return max((int)(window >> (16 + LOOKUP_SHIFT)), (int)(window >> 16) - LOOKUP_TAIL);
}

/* Sets `symbol` from a table's entries, in either address space. `lookup` is its odct_lookup. */
#define DECODE(symbol, entries, lookup, window)                                                    \
    do {                                                                                           \
        (symbol) = (entries)[lookup_index(window)];                                                \
        if (!(symbol))                                                                             \
            (symbol) = search_symbol(AT(odct_code, (lookup)->code), window);                       \
    } while (0)

/* Copies tables to local memory. The whole group must call it, and then meet at a barrier. */
INLINE void load_lookups(local uint4 *to, global const ushort *from, uint count)
{
    for (uint i = get_local_id(0); i < count * LOOKUP_ENTRIES / 8; i += get_local_size(0))
        to[i] = ((global const uint4 *)from)[i];
}

/* A position in a stream. */
typedef struct reader {
    global const uint *words;
    uint bit;
} reader;

/* The next 32 bits. Loading them anew each time is faster than keeping them in registers, since
 * some work-item of a SIMD unit would need a new word at every step. */
INLINE uint peek(const reader *in)
{
    global const uint *at = in->words + in->bit / 32;
    return bits_from(at[0], at[1], in->bit);
}

/* Whether an interval's last block ended at `bit` with nothing but padding left before `end`. */
INLINE bool ends_cleanly(uint bit, uint end)
{
    return end - bit < 8;
}

/* Divides a number below 2^15 by a sampling factor, which is from 1 to 4. */
INLINE uint divide_by_factor(uint number, uint factor)
{
    return number * (factor == 3 ? 21846 : 65536 >> factor / 2) >> 16;
}

/* The number within its scan of the block in column `x` and row `y` of a component. */
INLINE uint block_in_scan(odct_membership member, uint slots, uint x, uint y)
{
    const uint mcu_x = divide_by_factor(x, member.h), mcu_y = divide_by_factor(y, member.v);
    return (mcu_y * member.mcus_wide + mcu_x) * slots + member.first_slot +
           (y - mcu_y * member.v) * member.h + (x - mcu_x * member.h);
}
