/* Copying a scan's data without its stuffed bytes and restart markers (T.81, B.1.1.5). This is
 * the only pass that the host makes over the bulk of a sequential file. */
#include "jpeg/unstuff.h"

#include "jpeg/markers.h"
#include "util/numbers.h"

#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { LINE_BYTES = 64, BURST_BYTES = 2048, PREFETCH_BYTES = 2048 };

/* The output gathers here and leaves in bursts that bypass the processor's caches. A device reads
 * it only half as fast while it is still in them. */
typedef struct outlet {
    _Alignas(LINE_BYTES) uint8_t bytes[BURST_BYTES + LINE_BYTES];
    size_t held, sent;
    uint8_t *to;
} outlet;

/* NOLINTBEGIN(portability-simd-intrinsics): other processors use the plain code beside them. */

static void send_burst(outlet *out)
{
#ifdef __SSE2__
    __m128i *to = (__m128i *)(out->to + out->sent);
    for (size_t i = 0; i < BURST_BYTES / sizeof *to; i++)
        _mm_stream_si128(to + i, ((const __m128i *)out->bytes)[i]);
#else
    memcpy(out->to + out->sent, out->bytes, BURST_BYTES);
#endif
    memcpy(out->bytes, out->bytes + BURST_BYTES, LINE_BYTES);
    out->sent += BURST_BYTES;
    out->held -= BURST_BYTES;
}

static void send_rest(const outlet *out)
{
    memcpy(out->to + out->sent, out->bytes, out->held);
#ifdef __SSE2__
    _mm_sfence(); /* Bursts are not otherwise ordered with later stores. */
#endif
}

/* Copies the bytes before the next FF, or all `size`, and returns their count. It may copy more,
 * but never more than `size`. */
static inline size_t copy_plain(uint8_t *out, const uint8_t *in, size_t size)
{
    size_t done = 0;
#ifdef __SSE2__
    for (; done + LINE_BYTES <= size; done += LINE_BYTES) {
        /* Each FF ends the processor's own running ahead, and the data is rarely in a cache. */
        __builtin_prefetch(in + done + PREFETCH_BYTES);
        uint64_t found = 0;
#pragma GCC unroll 4
        for (size_t i = 0; i < LINE_BYTES; i += 16) {
            const __m128i bytes = _mm_loadu_si128((const __m128i *)(in + done + i));
            _mm_storeu_si128((__m128i *)(out + done + i), bytes);
            found |= (uint64_t)_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(-1))) << i;
        }
        if (found)
            return done + (size_t)__builtin_ctzll(found);
    }
#endif
    const uint8_t *found = memchr(in + done, 0xFF, size - done);
    const size_t total = found ? (size_t)(found - in) : size;
    memcpy(out + done, in + done, total - done);
    return total;
}

/* NOLINTEND(portability-simd-intrinsics) */

/* Passes on the bytes before the next FF, and returns its place or `end`. There is room for one
 * more byte afterwards. */
static inline const uint8_t *pass_plain(outlet *out, const uint8_t *in, const uint8_t *end)
{
    do {
        if (out->held >= BURST_BYTES)
            send_burst(out);
        const size_t room = ODCT_ROUND_UP(BURST_BYTES - out->held, LINE_BYTES);
        const size_t plain =
            copy_plain(out->bytes + out->held, in, ODCT_MIN((size_t)(end - in), room));
        in += plain;
        out->held += plain;
    } while (in < end && *in != 0xFF);
    return in;
}

/* Some cameras close the last interval with a restart marker too, which libjpeg-turbo ignores. */
static bool ends_image(uint32_t marker, const uint8_t *after, const uint8_t *end)
{
    if ((marker & 0xF8) == ODCT_RST0)
        return end - after >= 2 && after[0] == 0xFF && after[1] == ODCT_EOI;
    return marker == ODCT_EOI;
}

static bool pass_intervals(const odct_scan *scan, outlet *out, uint32_t *starts)
{
    const uint8_t *in = scan->coded.data, *end = in + scan->coded.size;
    const bool is_sequential = scan->first == 0 && scan->last == 63;
    starts[0] = 0;
    for (uint32_t interval = 0;;) {
        in = pass_plain(out, in, end);
        if (end - in >= 2 && in[1] == 0) {
            out->bytes[out->held++] = 0xFF;
            in += 2;
            continue;
        }
        while (in < end && *in == 0xFF)
            in++;
        const uint32_t bit = (uint32_t)(out->sent + out->held) * 8;
        if (in == end || bit == starts[interval])
            return false;
        const uint32_t marker = *in++;
        starts[interval + 1] = bit;
        if (interval + 1 == scan->intervals)
            return is_sequential ? ends_image(marker, in, end) : in == end;
        if (marker != ODCT_RST0 + interval++ % 8)
            return false;
    }
}

bool odct_unstuff(const odct_scan *scan, uint8_t *out, uint32_t *starts)
{
    outlet through;
    through.held = through.sent = 0;
    through.to = out;
    const bool regular = pass_intervals(scan, &through, starts);
    send_rest(&through);
    return regular;
}
