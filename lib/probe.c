/* odct_probe(): what a header says, and what decoding would produce. */
#include "jpeg/metadata.h"
#include "stages/recipe.h"
#include "util/error.h"
#include "util/sized.h"

static void describe(odct_bytes file, const odct_frame *frame, odct_exif exif, odct_info *info)
{
    info->width = frame->width;
    info->height = frame->height;
    info->components = frame->components;
    for (uint32_t c = 0; c < frame->components; c++) {
        info->h_sampling[c] = (uint8_t)frame->component[c].h;
        info->v_sampling[c] = (uint8_t)frame->component[c].v;
    }
    info->colorspace = frame->colorspace;
    info->process = frame->process;
    info->arithmetic = frame->arithmetic;
    info->restart_interval = frame->restart_interval;
    info->orientation = exif.orientation;
    info->density_unit = frame->density_unit;
    info->x_density = frame->x_density;
    info->y_density = frame->y_density;
    info->exif = exif.block.data;
    info->exif_size = exif.block.size;
    info->orientation_offset = exif.orientation_offset;
    info->icc_size = odct_read_icc(file.data, file.size, NULL, 0);
}

odct_status odct_probe(const void *data, size_t size, const odct_options *options, odct_info *info,
                       odct_error *error)
{
    if (!odct_sized_valid(info) || (size && !data))
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "give the file's data, and an `info` initialised with ODCT_INFO_INIT");
    const odct_bytes file = {data, size};
    odct_options ours;
    odct_frame frame;
    odct_status status = odct_sized_read(&ours, sizeof ours, options, "odct_options", error);
    if (status != ODCT_OK)
        return status;
    status = odct_read_frame(file, ours.strict, &frame, error);
    if (status < ODCT_OK)
        return status;

    const odct_exif exif = odct_find_exif(file);
    odct_recipe recipe;
    const odct_status made =
        odct_recipe_make(&frame, &ours, ours.orient ? exif.orientation : 1, &recipe, error);
    if (made != ODCT_OK)
        return made;
    odct_info found = {.shape = recipe.shape};
    describe(file, &frame, exif, &found);
    odct_sized_write(info, &found, sizeof found);
    return status;
}
