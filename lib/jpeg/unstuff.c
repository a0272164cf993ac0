/* Copying a scan's data without its stuffed bytes and restart markers (T.81, B.1.1.5). This is
 * the only pass that the host makes over the bulk of a sequential file. */
#include "jpeg/unstuff.h"

#include "jpeg/markers.h"

#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { PREFETCH_BYTES = 2048 };

/* Copies the bytes before the next FF, or all `size`, and returns their count. It may copy more,
 * but never more than `size`. */
static inline size_t copy_plain(uint8_t *out, const uint8_t *in, size_t size)
{
    size_t done = 0;
#ifdef __SSE2__
    for (; done + 64 <= size; done += 64) {
        /* Each FF ends the processor's own running ahead, and the data is rarely in a cache. */
        __builtin_prefetch(in + done + PREFETCH_BYTES);
        __builtin_prefetch(out + done + PREFETCH_BYTES, 1);
        uint64_t found = 0;
#pragma GCC unroll 4
        for (size_t i = 0; i < 64; i += 16) {
            /* NOLINTBEGIN(portability-simd-intrinsics): other processors use the code below. */
            const __m128i bytes = _mm_loadu_si128((const __m128i *)(in + done + i));
            _mm_storeu_si128((__m128i *)(out + done + i), bytes);
            found |= (uint64_t)_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(-1))) << i;
            /* NOLINTEND(portability-simd-intrinsics) */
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

/* Some cameras close the last interval with a restart marker too, which libjpeg-turbo ignores. */
static bool ends_image(uint32_t marker, const uint8_t *after, const uint8_t *end)
{
    if ((marker & 0xF8) == ODCT_RST0)
        return end - after >= 2 && after[0] == 0xFF && after[1] == ODCT_EOI;
    return marker == ODCT_EOI;
}

bool odct_unstuff(const odct_scan *scan, uint8_t *out, uint32_t *starts)
{
    const uint8_t *in = scan->coded.data, *end = in + scan->coded.size;
    const bool is_sequential = scan->first == 0 && scan->last == 63;
    size_t written = 0;
    starts[0] = 0;
    for (uint32_t interval = 0;;) {
        const size_t plain = copy_plain(out + written, in, (size_t)(end - in));
        in += plain;
        written += plain;
        if (end - in >= 2 && in[1] == 0) {
            out[written++] = 0xFF;
            in += 2;
            continue;
        }
        while (in < end && *in == 0xFF)
            in++;
        if (in == end || written * 8 == starts[interval])
            return false;
        const uint32_t marker = *in++;
        starts[interval + 1] = (uint32_t)written * 8;
        if (interval + 1 == scan->intervals)
            return is_sequential ? ends_image(marker, in, end) : in == end;
        if (marker != ODCT_RST0 + interval++ % 8)
            return false;
    }
}
