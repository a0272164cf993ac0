/* Pillow's affine transform, which rotates, shears, scales and shifts. */
#include "kernels/steps/interpolation.h"
#include "steps/copy.h"
#include "steps/draft.h"
#include "steps/element.h"
#include "util/error.h"
#include "util/numbers.h"

#include <math.h>
#include <string.h>

/* With no larger number in the matrix, every coordinate fits in 64 bits. */
#define MAX_COEFFICIENT 1e9

/* From this coordinate on, Pillow finds the nearest pixel in another way than by fixed point. */
enum { FIXED_POINT_LIMIT = 32768 };

static odct_status check(const odct_draft *draft, const odct_affine_step *affine, odct_error *error)
{
    const double *m = affine->matrix;
    for (int i = 0; i < 6; i++)
        if (!(fabs(m[i]) <= MAX_COEFFICIENT))
            return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                             "affine takes a matrix of numbers from %g to %g, not %g",
                             -MAX_COEFFICIENT, MAX_COEFFICIENT, m[i]);
    if (!isnormal(m[0] * m[4] - m[1] * m[3]))
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "affine takes a matrix that has an inverse");
    if (affine->width > ODCT_MAX_SIDE || affine->height > ODCT_MAX_SIDE)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "affine to %ux%u: no side may be over %d",
                         affine->width, affine->height, ODCT_MAX_SIDE);
    const bool interpolates = affine->filter != ODCT_FILTER_NEAREST;
    if (interpolates && affine->filter != ODCT_FILTER_BILINEAR &&
        affine->filter != ODCT_FILTER_BICUBIC)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "affine is nearest, bilinear or bicubic");
    if (draft->precision != 8)
        return ODCT_FAIL(error, ODCT_ERR_UNSUPPORTED,
                         "affine takes samples of 8 bits, and not of %u", draft->precision);
    /* Pillow would weigh the colours by their alpha, and it holds CMYK inverted. */
    if (interpolates && (draft->has_alpha || draft->format == ODCT_FORMAT_CMYK))
        return ODCT_FAIL(error, ODCT_ERR_UNSUPPORTED,
                         "affine cannot interpolate %s; ask for RGB, or for the nearest pixel",
                         draft->has_alpha ? "a file's own alpha" : "CMYK");
    return ODCT_OK;
}

static bool fits_fixed_point(const double m[6], odct_form out)
{
    for (int corner = 0; corner < 4; corner++) {
        const double x = corner & 1 ? out.width : 0, y = corner & 2 ? out.height : 0;
        if (fabs(x * m[0] + y * m[1] + m[2]) >= FIXED_POINT_LIMIT ||
            fabs(x * m[3] + y * m[4] + m[5]) >= FIXED_POINT_LIMIT)
            return false;
    }
    return true;
}

static int64_t fixed_point(double value)
{
    return (int64_t)floor(value * 65536 + 0.5);
}

static odct_affine_map map_for(const odct_affine_step *affine, const uint8_t fill[4])
{
    const double *m = affine->matrix;
    odct_affine_map map = {.taps = affine->filter == ODCT_FILTER_BICUBIC ? 4 : 2,
                           .fill = odct_pack_pixel(fill)};
    memcpy(map.matrix, m, sizeof map.matrix);
    for (int i = 0; affine->filter == ODCT_FILTER_NEAREST && i < 6; i += 3) {
        map.taps = 1;
        map.matrix[i] = fixed_point(m[i]);
        map.matrix[i + 1] = fixed_point(m[i + 1]);
        map.matrix[i + 2] = fixed_point(m[i + 2] + m[i] * 0.5 + m[i + 1] * 0.5);
    }
    return map;
}

/* The step's matrix leads from the output to the input, so the geometry takes its inverse. */
static void follow(odct_geometry *geometry, const double m[6])
{
    const double determinant = m[0] * m[4] - m[1] * m[3];
    double *so_far = geometry->matrix;
    so_far[2] -= m[2];
    so_far[5] -= m[5];
    for (int i = 0; i < 3; i++) {
        const double x = so_far[i], y = so_far[3 + i];
        so_far[i] = (m[4] * x - m[1] * y) / determinant;
        so_far[3 + i] = (m[0] * y - m[3] * x) / determinant;
    }
    geometry->changes |= ODCT_CHANGE_CROP;
    if (m[0] != 1 || m[1] != 0 || m[3] != 0 || m[4] != 1)
        geometry->changes |= ODCT_CHANGE_SCALE;
}

odct_status odct_append_affine(odct_draft *draft, const odct_step *step, odct_error *error)
{
    const odct_affine_step *affine = &step->as.affine;
    const double *m = affine->matrix;
    odct_status status = check(draft, affine, error);
    if (status == ODCT_OK)
        status = odct_draft_fill(draft, affine->fill, error);
    if (status != ODCT_OK)
        return status;
    odct_form out = draft->form;
    out.width = affine->width ? affine->width : out.width;
    out.height = affine->height ? affine->height : out.height;
    uint8_t fill[4];
    for (size_t c = 0; c < sizeof fill; c++)
        fill[c] = (uint8_t)affine->fill[c];

    const bool is_nearest = affine->filter == ODCT_FILTER_NEAREST;
    if (is_nearest && m[1] == 0 && m[3] == 0) {
        odct_operation *operation =
            odct_draft_gather(draft, (odct_stride){m[2] + m[0] * 0.5, m[0]},
                              (odct_stride){m[5] + m[4] * 0.5, m[4]}, out.width, out.height);
        memcpy(operation->gather.fill, fill, sizeof fill);
    } else if (is_nearest && !fits_fixed_point(m, out)) {
        return ODCT_FAIL(error, ODCT_ERR_UNSUPPORTED,
                         "affine rotates and shears to the nearest pixel only at coordinates "
                         "below %d",
                         FIXED_POINT_LIMIT);
    } else {
        odct_draft_add(draft, &odct_affine_type, out)->affine = map_for(affine, fill);
    }
    follow(&draft->geometry, m);
    return ODCT_OK;
}

static void describe(const odct_operation *operation, FILE *text)
{
    const uint32_t taps = operation->affine.taps;
    fprintf(text, "to %ux%u, %s", operation->out.width, operation->out.height,
            odct_filter_name(taps == 1   ? ODCT_FILTER_NEAREST
                             : taps == 2 ? ODCT_FILTER_BILINEAR
                                         : ODCT_FILTER_BICUBIC));
}

/* It makes only what is wanted, but from all of its input. */
static bool narrow(odct_operation *operation, odct_rect *region)
{
    operation->affine.left = region->left;
    operation->affine.top = region->top;
    *region = (odct_rect){0, 0, operation->in.width, operation->in.height};
    return true;
}

/* The state is the whole input. Both it and a row have room for four bytes at the last pixel. */
static bool open_rows(odct_element *element)
{
    const odct_form in = element->operation->in;
    element->state = odct_element_allocate(element, 1, in.height * odct_row_size(in) + 3);
    element->row = odct_element_allocate(element, 1, odct_row_size(element->operation->out) + 3);
    return element->state && element->row;
}

static void fill_pixel(uint8_t *out, uint32_t fill)
{
#pragma GCC unroll 4
    for (size_t c = 0; c < 4; c++)
        out[c] = (uint8_t)(fill >> 8 * c);
}

static void make_nearest_row(const odct_element *element)
{
    const size_t channels = element->operation->in.channels;
    const odct_affine_map map = element->operation->affine;
    const odct_form in = element->operation->in;
    const uint8_t *image = element->state;
    const int64_t *m = map.matrix, y = map.top + element->made;
    int64_t u = m[0] * map.left + m[1] * y + m[2], v = m[3] * map.left + m[4] * y + m[5];
    uint8_t *out = element->row;
    for (uint32_t left = element->operation->out.width; left > 0; left--, out += channels) {
        const uint32_t column = (uint32_t)((int32_t)u >> 16), row = (uint32_t)((int32_t)v >> 16);
        if (column < in.width && row < in.height)
            memcpy(out, image + ((size_t)row * in.width + column) * channels, 4);
        else
            fill_pixel(out, map.fill);
        u += m[0];
        v += m[3];
    }
}

/* Fills the offsets of the taps around a coordinate in the image, and returns its fraction. */
ODCT_SPECIALIZED double place_taps(double coordinate, uint32_t size, size_t step, uint32_t taps,
                                   size_t offsets[4])
{
    const double centered = coordinate - 0.5;
    const int32_t below = centered < 0 ? -1 : (int32_t)centered;
#pragma GCC unroll 4
    for (int32_t i = 0; i < (int32_t)taps; i++)
        offsets[i] =
            (size_t)ODCT_CLAMP(below + 1 - (int32_t)taps / 2 + i, 0, (int32_t)size - 1) * step;
    return centered - below;
}

/* Each pixel is loaded as a word, so that the loop over the rows is vector code. */
ODCT_SPECIALIZED void interpolate(uint8_t *out, size_t channels, const uint8_t *image,
                                  const size_t columns[4], const size_t rows[4], double across,
                                  double down, uint32_t taps)
{
    uint32_t p[4][4] = {{0}}; /* For each column, its pixels from top to bottom. */
#pragma GCC unroll 16
    for (uint32_t n = 0; n < taps * taps; n++)
        p[n / taps][n % taps] = odct_pack_pixel(image + columns[n / taps] + rows[n % taps]);
    for (size_t c = 0; c < channels; c++) {
        const uint32_t shift = 8 * (uint32_t)c;
        double of_rows[4] = {0};
        for (uint32_t j = 0; j < taps; j++) {
            const int32_t levels[4] = {
                (int32_t)(p[0][j] >> shift & 255), (int32_t)(p[1][j] >> shift & 255),
                (int32_t)(p[2][j] >> shift & 255), (int32_t)(p[3][j] >> shift & 255)};
            of_rows[j] = odct_interpolate_row(levels, taps, across);
        }
        out[c] = (uint8_t)odct_interpolate_column(of_rows, taps, down);
    }
}

ODCT_SPECIALIZED void make_interpolated_row(const odct_element *element, uint32_t taps)
{
    const odct_affine_map map = element->operation->affine;
    const odct_form in = element->operation->in;
    const uint8_t *image = element->state;
    const uint32_t y = map.top + element->made, end = map.left + element->operation->out.width;
    double matrix[6];
    memcpy(matrix, map.matrix, sizeof matrix);
    uint8_t *out = element->row;
    for (uint32_t x = map.left; x < end; x++, out += in.channels) {
        const double u = odct_source_coordinate(matrix, x, y);
        const double v = odct_source_coordinate(matrix + 3, x, y);
        if (u < 0 || u >= in.width || v < 0 || v >= in.height) {
            fill_pixel(out, map.fill);
            continue;
        }
        size_t columns[4], rows[4];
        const double across = place_taps(u, in.width, in.channels, taps, columns);
        const double down = place_taps(v, in.height, odct_row_size(in), taps, rows);
        interpolate(out, in.channels, image, columns, rows, across, down, taps);
    }
}

static void take_row(odct_element *element, const uint8_t *row)
{
    const odct_operation *operation = element->operation;
    const size_t size = odct_row_size(operation->in);
    memcpy((uint8_t *)element->state + element->taken * size, row, size);
    while (odct_is_last_row(element) && element->made < operation->out.height) {
        if (operation->affine.taps == 4)
            make_interpolated_row(element, 4);
        else if (operation->affine.taps == 2)
            make_interpolated_row(element, 2);
        else
            make_nearest_row(element);
        odct_pass_on(element, element->row);
    }
}

static void reserve(odct_booking *booking, const odct_launch_group *group)
{
    odct_order *order = odct_reserve_pass(booking, group, sizeof(odct_warping));
    order->warping.map = group->first->affine;
    odct_reserve_runs(booking, order, ODCT_STAGE_AFFINE, ODCT_RUN_TILE);
}

const odct_operation_type odct_affine_type = {
    .name = "affine",
    .describe = describe,
    .narrow = narrow,
    .open = open_rows,
    .take = take_row,
    .reserve = reserve,
};
