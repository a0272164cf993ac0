/* What the header of an ICC profile says (ICC.1, clause 7.2). */
#ifndef ODCT_ICC_HEADER_H
#define ODCT_ICC_HEADER_H

#include <stdint.h>
#include <string.h>

/* The length that a profile declares, or 0 if it is cut short. */
static inline size_t odct_icc_length(const uint8_t *icc, size_t size)
{
    enum { SMALLEST = 132 };
    if (size < SMALLEST)
        return 0;
    const size_t declared =
        (size_t)icc[0] << 24 | (size_t)icc[1] << 16 | (size_t)icc[2] << 8 | icc[3];
    return declared >= SMALLEST && declared <= size ? declared : 0;
}

/* The colours that it describes: 1 for grey, 3 for RGB and 4 for CMYK. It is 0 for any others, and
 * for a profile that is cut short. */
static inline uint32_t odct_icc_colors(const uint8_t *icc, size_t size)
{
    enum { SPACE = 16 };
    if (!odct_icc_length(icc, size))
        return 0;
    return !memcmp(icc + SPACE, "GRAY", 4)   ? 1
           : !memcmp(icc + SPACE, "RGB ", 4) ? 3
           : !memcmp(icc + SPACE, "CMYK", 4) ? 4
                                             : 0;
}

#endif
