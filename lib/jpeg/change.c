/* Works out from the options what has happened to an image. */
#include "jpeg/change.h"

#include "util/numbers.h"

odct_change odct_change_of(const odct_header *header, const odct_options *options,
                           const odct_shape *shape)
{
    /* Where a viewer transposes, our flip would otherwise come out along the other axis. */
    static const uint8_t after_mirror[] = {0, 1, 2, 3, 4, 7, 8, 5, 6};
    const odct_frame *frame = &header->frame;
    const uint32_t applied = options->orient ? header->exif.orientation : 1;
    const uint32_t left = options->orient ? 1 : header->exif.orientation;
    const bool is_transposed = applied >= 5;
    const bool is_cropped = options->crop_width || options->window_width ||
                            options->resize == ODCT_RESIZE_CENTER ||
                            options->resize == ODCT_RESIZE_THUMBNAIL_COVER;
    const bool has_all_pixels = shape->width == (is_transposed ? frame->height : frame->width) &&
                                shape->height == (is_transposed ? frame->width : frame->height);
    const uint64_t eighths =
        options->scale_denom ? ODCT_DIV_UP(8 * (uint64_t)options->scale_num, options->scale_denom)
                             : 8;
    const bool is_resized =
        options->resize && (!has_all_pixels || options->crop_width || options->window_width ||
                            options->resize == ODCT_RESIZE_CENTER);
    return (odct_change){
        .old_width = frame->width,
        .old_height = frame->height,
        .width = shape->width,
        .height = shape->height,
        .format = shape->format,
        .orientation = !options->mirror != !options->bottom_up ? after_mirror[left] : left,
        .is_scaled = eighths != 8 || is_resized,
        .is_cropped = is_cropped,
        .is_turned = applied != 1 || options->mirror || options->bottom_up,
        .is_transposed = is_transposed,
    };
}
