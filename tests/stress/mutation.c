/* Seeded damage to a JPEG file. Most of it is slight, because a file that libjpeg-turbo still takes
 * without a warning tests more of the kernels than one that it refuses.
 *
 * No expression draws twice, because compilers differ in their order of evaluation. */
#include "mutation.h"

#include <stdlib.h>
#include <string.h>

#include "extremes.h"
#include "kernels/scans.h"
#include "runner.h"

enum { TEM = 0x01, SOF0 = 0xC0, SOF3 = 0xC3, DHT = 0xC4, RST0 = 0xD0, EOI = 0xD9 };
enum { SOS = 0xDA, DQT = 0xDB, DRI = 0xDD, APP1 = 0xE1, ANY_MARKER = 0 };

/* Bytes of a file. Empty if nothing of the wanted kind was found. */
typedef struct span {
    size_t start, size;
} span;

static size_t below(rng *random, size_t limit)
{
    return limit ? rng_between(random, 0, (uint32_t)limit - 1) : 0;
}

static uint8_t extreme_byte(rng *random)
{
    static const uint8_t bytes[] = {0, 1, 2, 3, 4, 0x0F, 0x10, 0x11, 0x3F, 0x40, 0x80, 0xF0, 0xFF};
    return rng_one_in(random, 4) ? (uint8_t)rng_next(random) : bytes[below(random, sizeof bytes)];
}

/* Replaces `old` by `size` bytes, which may lie in the file. */
static void splice(image_file *file, span old, const uint8_t *bytes, size_t size)
{
    const size_t tail = file->size - old.start - old.size, total = old.start + size + tail;
    uint8_t *data = cli_need(malloc(total ? total : 1));
    memcpy(data, file->data, old.start);
    memcpy(data + old.start, bytes, size);
    memcpy(data + old.start + size, file->data + old.start + old.size, tail);
    free(file->data);
    *file = (image_file){data, total};
}

static void erase(image_file *file, span part)
{
    splice(file, part, file->data, 0);
}

/* The first marker from `at` on with its segment, cut short at the end of the file. */
static span next_marker(const image_file *file, size_t at)
{
    for (; at + 2 <= file->size; at++) {
        const uint8_t *bytes = file->data + at;
        if (bytes[0] != 0xFF || bytes[1] == 0 || bytes[1] == 0xFF)
            continue;
        if (bytes[1] == TEM || (bytes[1] >= RST0 && bytes[1] <= EOI) || at + 4 > file->size)
            return (span){at, 2};
        const size_t size = 2 + (size_t)(bytes[2] << 8 | bytes[3]);
        return (span){at, size < file->size - at ? size : file->size - at};
    }
    return (span){file->size, 0};
}

/* Any one of the markers after SOI that have this code. SOF0 and RST0 stand for their kinds. */
static span pick_marker(const image_file *file, rng *random, uint8_t wanted)
{
    span picked = {0};
    uint32_t seen = 0;
    for (span at = next_marker(file, 2); at.size; at = next_marker(file, at.start + at.size)) {
        const uint8_t code = file->data[at.start + 1];
        const bool matches = wanted == ANY_MARKER || code == wanted ||
                             (wanted == SOF0 && code >= SOF0 && code <= SOF3) ||
                             (wanted == RST0 && (code & 0xF8) == RST0);
        if (matches && rng_one_in(random, ++seen))
            picked = at;
    }
    return picked;
}

/* What follows the length field of such a marker. */
static span pick_body(const image_file *file, rng *random, uint8_t code)
{
    const span segment = pick_marker(file, random, code);
    return segment.size > 4 ? (span){segment.start + 4, segment.size - 4} : (span){0};
}

/* The coded data of one restart interval or scan. */
static span pick_coded(const image_file *file, rng *random)
{
    span before = pick_marker(file, random, RST0);
    if (!before.size || rng_one_in(random, 3))
        before = pick_marker(file, random, SOS);
    const size_t start = before.start + before.size;
    return (span){start, next_marker(file, start).start - start};
}

static void flip_within(image_file *file, rng *random, span part)
{
    const size_t at = part.start + below(random, part.size);
    if (part.size)
        file->data[at] ^= (uint8_t)(1 << below(random, 8));
}

static void set_within(image_file *file, rng *random, span part)
{
    const size_t at = part.start + below(random, part.size);
    if (part.size)
        file->data[at] = extreme_byte(random);
}

static void flip_anywhere(image_file *file, rng *random)
{
    flip_within(file, random, (span){0, file->size});
}

static void flip_coded(image_file *file, rng *random)
{
    flip_within(file, random, pick_coded(file, random));
}

/* Padding, and the last block, are where "too few bits" and "too many" are decided. */
static void change_interval_end(image_file *file, rng *random)
{
    const span coded = pick_coded(file, random);
    const size_t end = coded.start + coded.size;
    const uint8_t first = extreme_byte(random), extra[] = {first, extreme_byte(random), 0};
    if (!coded.size || rng_one_in(random, 3))
        splice(file, (span){end, 0}, extra, 1 + below(random, sizeof extra));
    else if (rng_one_in(random, 2))
        erase(file, (span){end - 1, 1});
    else
        flip_within(file, random, (span){end - 1, 1});
}

/* A repeated byte is what keeps a decoder out of step. */
static void overwrite_coded(image_file *file, rng *random)
{
    const span coded = pick_coded(file, random);
    const size_t skipped = below(random, coded.size);
    const size_t count = below(random, coded.size - skipped + 1);
    memset(file->data + coded.start + skipped, extreme_byte(random), count);
}

static void cut_end(image_file *file, rng *random)
{
    static const uint8_t end[] = {0xFF, EOI};
    size_t kept = below(random, file->size);
    if (rng_one_in(random, 2))
        kept = pick_marker(file, random, ANY_MARKER).start;
    splice(file, (span){kept, file->size - kept}, end, below(random, sizeof end + 1));
}

static void cut_middle(image_file *file, rng *random)
{
    const size_t start = below(random, file->size), rest = file->size - start;
    erase(file, (span){start, below(random, rng_one_in(random, 2) && rest > 8 ? 8 : rest)});
}

/* Removes, repeats or moves a marker with its segment, or a whole scan. */
static void move_marker(image_file *file, rng *random)
{
    span moved = pick_marker(file, random, rng_one_in(random, 3) ? SOS : ANY_MARKER);
    if (moved.size && file->data[moved.start + 1] == SOS)
        moved.size = next_marker(file, moved.start + moved.size).start - moved.start;
    const size_t to = rng_one_in(random, 3) ? below(random, file->size)
                                            : pick_marker(file, random, ANY_MARKER).start;
    const uint32_t choice = rng_between(random, 0, 3);
    if (choice > 0) {
        splice(file, (span){to, 0}, file->data + moved.start, moved.size);
        moved.start += to <= moved.start ? moved.size : 0;
    }
    if (choice != 1)
        erase(file, moved);
}

/* Fill bytes and short segments, some of them legal, between markers or in the coded data. */
static void insert_marker(image_file *file, rng *random)
{
    static const uint8_t codes[] = {0xFF, 0xFF, 0x00, 0x01, 0x02, DHT,  0xCC, RST0, 0xD7,
                                    0xD8, EOI,  DQT,  0xDC, DRI,  0xE0, APP1, 0xEE, 0xFE};
    const uint8_t code = codes[below(random, sizeof codes)];
    const uint8_t length = (uint8_t)rng_between(random, 0, 4);
    const uint8_t bytes[] = {0xFF, code, 0, length, 0, extreme_byte(random)};
    const bool bare = code == 0xFF || code < SOF0 || (code >= RST0 && code <= EOI);
    const span coded = pick_coded(file, random);
    const size_t at = rng_one_in(random, 4) ? coded.start + below(random, coded.size)
                                            : pick_marker(file, random, ANY_MARKER).start;
    splice(file, (span){at, 0}, bytes, bare ? 2 : 2 + (size_t)(length > 2 ? length : 2));
}

static void change_marker(image_file *file, rng *random)
{
    const span marker = pick_marker(file, random, ANY_MARKER);
    flip_within(file, random, (span){marker.start, marker.size < 4 ? marker.size : 4});
}

static void change_header(image_file *file, rng *random)
{
    static const uint8_t codes[] = {SOF0, SOF0, SOS, SOS, SOS, DRI, APP1, ANY_MARKER};
    const span body = pick_body(file, random, codes[below(random, sizeof codes)]);
    if (rng_one_in(random, 2))
        flip_within(file, random, body);
    else
        set_within(file, random, body);
}

static void change_quantizer(image_file *file, rng *random)
{
    const span body = pick_body(file, random, DQT);
    if (body.size && rng_one_in(random, 3))
        memset(file->data + body.start + 1, extreme_byte(random), body.size - 1);
    else
        set_within(file, random, body);
}

/* Changes a symbol, swaps the runs of two, or moves a code to another length. */
static void change_huffman_table(image_file *file, rng *random)
{
    const span body = pick_body(file, random, DHT);
    if (body.size <= 17)
        return;
    uint8_t *counts = file->data + body.start + 1, *symbols = counts + 16;
    const size_t symbol_count = body.size - 17;
    const size_t a = below(random, symbol_count), b = below(random, symbol_count);
    const uint32_t choice = rng_between(random, 0, 2);
    if (choice == 0) {
        symbols[a] = extreme_byte(random);
    } else if (choice == 1) {
        const uint8_t differing = (symbols[a] ^ symbols[b]) & 0xF0;
        symbols[a] ^= differing;
        symbols[b] ^= differing;
    } else {
        counts[below(random, 16)]--;
        counts[below(random, 16)]++;
    }
}

/* ---- What only the unstuffing kernels see ---------------------------------------------------- */

enum { STEP = 16 };

/* From the data of the first scan to the end of the file. */
static span first_scan(const image_file *file)
{
    span at = next_marker(file, 2);
    while (at.size && file->data[at.start + 1] != SOS)
        at = next_marker(file, at.start + at.size);
    return (span){at.start + at.size, file->size - at.start - at.size};
}

static void insert_run(image_file *file, size_t at, uint8_t byte, size_t count)
{
    uint8_t *run = memset(cli_need(malloc(count + 1)), byte, count);
    splice(file, (span){at, 0}, run, count);
    free(run);
}

bool move_to_seam(image_file *file, rng *random, uint8_t second, int distance)
{
    const span scan = first_scan(file);
    size_t marker = 0, picked = 0, before_picked = 0;
    uint32_t seen = 0;
    for (size_t at = scan.start; at + 1 < file->size; at++) {
        const uint8_t code = file->data[at + 1];
        if (file->data[at] != 0xFF || code == 0xFF)
            continue;
        marker = code ? at : marker;
        if (marker && ((code & 0xF8) == RST0 ? RST0 : code) == second &&
            rng_one_in(random, ++seen)) {
            picked = at;
            before_picked = marker;
        }
    }
    const size_t wanted = scan.start + (size_t)(ODCT_UNSTUFF_TILE + distance);
    if (picked)
        insert_run(file, before_picked, 0xFF, (wanted - picked) % ODCT_UNSTUFF_TILE);
    return picked;
}

/* A scan that keeps its alignment has its seams up to a step earlier. */
static int seam_distance(rng *random)
{
    return 2 - (int)rng_between(random, 0, rng_one_in(random, 2) ? 4 : STEP + 4);
}

static void shift_to_seam(image_file *file, rng *random)
{
    const int distance = seam_distance(random);
    if (!move_to_seam(file, random, rng_one_in(random, 2) ? 0 : RST0, distance))
        move_to_seam(file, random, EOI, distance);
}

/* Stuffed bytes, fill bytes and markers, over or between the bytes at the end of a tile or step. */
static void disturb_seam(image_file *file, rng *random)
{
    static const uint8_t codes[] = {0, 0, 0, 0xFF, RST0, RST0 + 1, EOI, 0xFE};
    if (rng_one_in(random, 3))
        shift_to_seam(file, random);
    const span scan = first_scan(file);
    const size_t unit = scan.size > ODCT_UNSTUFF_TILE + STEP ? ODCT_UNSTUFF_TILE : STEP;
    const size_t seam = unit * (1 + below(random, scan.size / unit));
    const size_t offset = seam + (size_t)seam_distance(random);
    const uint8_t bytes[] = {0xFF, 0xFF, codes[below(random, sizeof codes)], 0xFF, 0};
    const size_t skipped = !rng_one_in(random, 4), size = 1 + below(random, sizeof bytes - skipped);
    if (offset < scan.size && size <= scan.size - offset)
        splice(file, (span){scan.start + offset, rng_one_in(random, 3) ? 0 : size}, bytes + skipped,
               size);
}

/* Runs of one byte, noise that is full of markers, or a second image. */
static void add_trailer(image_file *file, rng *random)
{
    const size_t end = file->size;
    const size_t size = 1 + below(random, rng_one_in(random, 4) ? 2 * ODCT_UNSTUFF_TILE : 2 * STEP);
    const uint32_t choice = rng_between(random, 0, 2);
    if (choice == 0)
        splice(file, (span){end, 0}, file->data, end);
    else
        insert_run(file, end, extreme_byte(random), size);
    for (size_t at = end; choice == 1 && at < file->size; at++) {
        const uint8_t noise[] = {0xFF, (uint8_t)rng_between(random, RST0, SOS), 0};
        file->data[at] = noise[below(random, sizeof noise)];
    }
}

static void lose_end_marker(image_file *file, rng *random)
{
    if (rng_one_in(random, 3))
        move_to_seam(file, random, EOI, seam_distance(random));
    const span end = pick_marker(file, random, EOI);
    const size_t kept = end.size ? below(random, 2) : 0;
    erase(file, (span){end.start + kept, end.size - kept});
    if (rng_one_in(random, 2))
        add_trailer(file, random);
}

static bool is_deep(const image_file *file)
{
    const span frame = pick_marker(file, &(rng){0}, SOF0);
    return frame.size && (file->data[frame.start + 1] == SOF3 || file->data[frame.start + 4] != 8);
}

uint64_t claimed_pixels(const image_file *file)
{
    for (span at = next_marker(file, 2); at.size; at = next_marker(file, at.start + at.size)) {
        const uint8_t *bytes = file->data + at.start;
        if ((bytes[1] & 0xF4) == SOF0 && at.size >= 9)
            return (uint64_t)(bytes[5] << 8 | bytes[6]) * (uint64_t)(bytes[7] << 8 | bytes[8]);
    }
    return 0;
}

const char *mutate(image_file *file, uint64_t seed)
{
    static const struct {
        const char *name;
        void (*apply)(image_file *file, rng *random);
    } kinds[] = {
        {"a flipped bit", flip_anywhere},
        {"a flipped bit in a scan", flip_coded},
        {"a flipped bit in a scan", flip_coded},
        {"the end of an interval", change_interval_end},
        {"a repeated byte", overwrite_coded},
        {"cut short", cut_end},
        {"bytes cut out", cut_middle},
        {"a moved marker", move_marker},
        {"an added marker", insert_marker},
        {"a marker's code or length", change_marker},
        {"a header field", change_header},
        {"an extreme quantiser", change_quantizer},
        {"a changed Huffman table", change_huffman_table},
        {"fill bytes up to a seam", shift_to_seam},
        {"bytes at a seam", disturb_seam},
        {"bytes at a seam", disturb_seam},
        {"a trailer", add_trailer},
        {"no EOI", lose_end_marker},
    };
    rng random = {seed};
    const char *first = NULL;
    uint32_t changes = rng_one_in(&random, 4) ? rng_between(&random, 2, 3) : 1;
    if (rng_one_in(&random, 6) && !is_deep(file)) {
        recode_with_extremes(file, &random);
        first = "extreme coefficients";
        changes--;
    }
    for (; changes > 0; changes--) {
        const size_t kind = below(&random, COUNT_OF(kinds));
        kinds[kind].apply(file, &random);
        first = first ? first : kinds[kind].name;
    }
    erase(file, (span){0}); /* Only to move it to memory of just its size. */
    return first;
}
