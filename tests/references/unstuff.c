/* The C references of the kernels that make a stream of a scan's bytes, and cut it into pieces. */
#include "tests/references/references.h"

#include "jpeg/markers.h"
#include "util/numbers.h"

#include <string.h>

typedef enum role { DATA, MARKER_CODE, OTHER } role;

/* T.81, B.1.1.5. A zero after a fill byte is no stuffing, and counts as a marker's code. */
static role role_of(const uint8_t *bytes, uint32_t size, uint32_t i)
{
    const bool follows_ones = i >= 1 && bytes[i - 1] == 0xFF;
    if (bytes[i] == 0xFF)
        return !follows_ones && i + 1 < size && bytes[i + 1] == 0 ? DATA : OTHER;
    if (!follows_ones)
        return DATA;
    return bytes[i] == 0 && (i < 2 || bytes[i - 2] != 0xFF) ? OTHER : MARKER_CODE;
}

void count_reference(uint8_t *arena, const odct_stream *stream)
{
    uint32_t(*tallies)[2] = (uint32_t(*)[2])(arena + stream->tallies);
    memset(tallies, 0, ODCT_DIV_UP(stream->coded_size + 15, ODCT_UNSTUFF_TILE) * sizeof *tallies);
    for (uint32_t i = 0; i < stream->coded_size; i++) {
        const role kind = role_of(arena + stream->coded, stream->coded_size, i);
        if (kind != OTHER)
            tallies[(stream->coded % 16 + i) / ODCT_UNSTUFF_TILE][kind]++;
    }
}

/* `rest` starts with the marker's code. */
static uint32_t judge_marker(uint8_t *arena, const odct_stream *stream, uint32_t number,
                             odct_bytes rest)
{
    if (number + 1 < stream->intervals)
        return rest.data[0] == ODCT_RST0 + number % 8 ? 0 : ODCT_OUT_OF_PLACE;
    if (!stream->ends_image)
        return rest.size == 1 ? ODCT_WELL_CLOSED : 0;
    if ((rest.data[0] & 0xF8) == ODCT_RST0 && rest.size >= 3 && rest.data[1] == 0xFF)
        rest.data += 2;
    if (rest.data[0] != ODCT_EOI)
        return 0;
    ((odct_flags *)(arena + stream->flags))->consumed =
        (uint32_t)(rest.data + 1 - (arena + stream->coded));
    return ODCT_WELL_CLOSED;
}

void unstuff_reference(uint8_t *arena, odct_stream *stream)
{
    const uint8_t *bytes = arena + stream->coded;
    uint32_t *starts = (uint32_t *)(arena + stream->starts);
    starts[0] = 0;
    for (uint32_t i = 0, kept = 0, number = 0; i < stream->coded_size; i++) {
        const role kind = role_of(bytes, stream->coded_size, i);
        if (kind == DATA)
            arena[stream->words + (kept++ ^ 3)] = bytes[i];
        if (kind == MARKER_CODE && number < stream->intervals) {
            stream->markers |= judge_marker(arena, stream, number,
                                            (odct_bytes){bytes + i, stream->coded_size - i});
            starts[++number] = 8 * kept;
        }
    }
}

void cut_reference(uint8_t *arena, odct_sequential *scan)
{
    const odct_stream *stream = &scan->stream;
    const uint32_t *starts = (const uint32_t *)(arena + stream->starts);
    uint32_t *first_pieces = (uint32_t *)(arena + scan->first_pieces);
    scan->piece_count = first_pieces[0] = 0;
    if (stream->markers != ODCT_WELL_CLOSED) {
        ((odct_flags *)(arena + stream->flags))->irregular = 1;
        return;
    }
    for (uint32_t i = 0; i < stream->intervals; i++) {
        scan->piece_count++;
        for (uint32_t bit = starts[i] + 8; bit < starts[i + 1]; bit += 8)
            scan->piece_count += bit % scan->piece_bits == 0;
        first_pieces[i + 1] = scan->piece_count;
    }
}
