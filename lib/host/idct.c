/* The C reference of the two-pass IDCT: plain C that gives the same values as the kernels. */
#include "host/idct.h"

#include "kernels/tables.h"
#include "util/error.h"
#include "util/numbers.h"

static bool within(int32_t value, int32_t range)
{
    return value >= -range && value < range;
}

/* Output `i` of the 1-D transform. The sum wraps around as the kernel's does. */
static int32_t transform(const int32_t terms[8], uint32_t size, uint32_t i, int shift)
{
    const bool mirrored = 2 * i >= size;
    const int *row = odct_idct_matrices[ODCT_IDCT_FIRST_ROW(size) + (mirrored ? size - 1 - i : i)];
    uint32_t sum = 1u << (shift - 1);
    for (int k = 0; k < 8; k++)
        sum += (uint32_t)terms[k] * (uint32_t)(mirrored && k % 2 ? -row[k] : row[k]);
    return (int32_t)sum >> shift;
}

bool odct_idct_rows_reference(const odct_plane *plane, const int16_t block[64], int16_t *halfway)
{
    const uint32_t size = plane->size;
    bool in_range = true;
    for (uint32_t row = 0; row < 8; row++) {
        int32_t terms[8];
        for (uint32_t k = 0; k < 8; k++) {
            terms[k] = block[8 * row + k] * plane->quantizer[8 * row + k];
            in_range &= within(terms[k], ODCT_TERM_RANGE);
        }
        for (uint32_t i = 0; i < size; i++) {
            const int32_t value = transform(terms, size, i, ODCT_ROW_SHIFT(size));
            in_range &= within(value, ODCT_TERM_RANGE);
            halfway[row * size + i] = (int16_t)value;
        }
    }
    return in_range;
}

bool odct_idct_columns_reference(const odct_plane *plane, const int16_t *halfway, void *out)
{
    const uint32_t size = plane->size;
    bool in_range = true;
    for (uint32_t y = 0; y < size; y++) {
        int32_t terms[8];
        for (uint32_t k = 0; k < 8; k++)
            terms[k] = halfway[k * size + y];
        uint8_t *row = (uint8_t *)out + y * plane->pitch;
        for (uint32_t x = 0; x < size; x++) {
            const int32_t value = transform(terms, size, x, ODCT_COLUMN_SHIFT(size));
            in_range &= within(value, ODCT_RESULT_RANGE);
            if (plane->residuals)
                ((int16_t *)row)[x] = (int16_t)ODCT_CLAMP(value, -256, 255);
            else
                row[x] = (uint8_t)ODCT_CLAMP(value + 128, 0, 255);
        }
    }
    return in_range;
}

odct_status odct_host_idct(const odct_picture *picture, const odct_output *output,
                           odct_error *error)
{
    const int16_t *blocks = (const int16_t *)picture->bytes;
    odct_plane plane = {.pitch = output->plan.shape.plane_width[0],
                        .size = output->plan.planes.scale,
                        .residuals = picture->gives_residuals};
    for (size_t i = 0; i < 64; i++)
        plane.quantizer[i] = picture->quantizers[i % 8 * 8 + i / 8];
    bool in_range = true;
    for (size_t b = 0; b < picture->shape.plane_height[0]; b++) {
        int16_t transposed[64], halfway[8 * 16];
        for (size_t i = 0; i < 64; i++)
            transposed[i] = blocks[64 * b + i % 8 * 8 + i / 8];
        in_range &= odct_idct_rows_reference(&plane, transposed, halfway);
        in_range &= odct_idct_columns_reference(&plane, halfway,
                                                output->place.bytes + b * plane.pitch * plane.size);
    }
    return in_range
               ? ODCT_OK
               : ODCT_FAIL(error, ODCT_WARNING, "some blocks are outside the IDCT's exact range");
}
