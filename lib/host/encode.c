/* Handing a picture's rows to libjpeg-turbo. */
#include "host/encode.h"

#include "jpeg/encode.h"
#include "util/error.h"

#include <stdlib.h>

static bool take_planes(odct_compressor *compressor, const odct_picture *picture)
{
    const size_t width = picture->shape.width, plane = picture->pitch * picture->shape.height;
    uint8_t *row = malloc(3 * width);
    if (!row)
        return false;
    for (uint32_t y = 0; y < picture->shape.height; y++) {
        const uint8_t *red = picture->bytes + y * picture->pitch;
        for (size_t x = 0; x < width; x++) {
            row[3 * x] = red[x];
            row[3 * x + 1] = red[plane + x];
            row[3 * x + 2] = red[2 * plane + x];
        }
        odct_compressor_take(compressor, row, 0, 1);
    }
    free(row);
    return true;
}

static odct_status encode(const odct_picture *picture, const odct_output *output, odct_error *error)
{
    const odct_shape *shape = &picture->shape;
    odct_compressor *compressor = odct_compressor_create(odct_plan_settings(&output->plan), shape);
    if (!compressor)
        return ODCT_NO_MEMORY(error);
    odct_status status = ODCT_OK;
    if (shape->planes == 1)
        odct_compressor_take(compressor, picture->bytes, picture->pitch, shape->height);
    else if (!take_planes(compressor, picture))
        status = ODCT_NO_MEMORY(error);
    if (status == ODCT_OK)
        status =
            odct_compressor_finish(compressor, &output->file->bytes, &output->file->size, error);
    odct_compressor_destroy(compressor);
    return status;
}

odct_status odct_host_encode(const odct_picture *picture, const odct_output *outputs,
                             odct_error *error)
{
    odct_status status = ODCT_OK;
    for (const odct_output *output = outputs; output && status == ODCT_OK; output = output->next)
        status = encode(picture, output, error);
    return status;
}
