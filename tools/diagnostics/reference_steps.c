/* Colour, orientation, crop, resize, mirror and pixel format for the oracle. Each step makes a new
 * image a pixel at a time: it is meant to be plainly right, not fast. */
#include "reference_steps.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "steps/axis.h"

int reference_fail(reference_image *image, odct_status status, const char *message)
{
    free(image->pixels);
    *image = (reference_image){.status = status};
    snprintf(image->message, sizeof image->message, "%s", message);
    return -1;
}

int reference_allocate(reference_image *image, odct_format format, uint32_t width, uint32_t height)
{
    uint32_t channels = 3;
    if (format == ODCT_FORMAT_GRAY)
        channels = 1;
    if (format == ODCT_FORMAT_TWO_CHANNEL)
        channels = 2;
    if (format == ODCT_FORMAT_RGBA || format == ODCT_FORMAT_BGRA || format == ODCT_FORMAT_CMYK ||
        format == ODCT_FORMAT_ARGB || format == ODCT_FORMAT_ABGR)
        channels = 4;
    const size_t bytes = image->precision > 8 ? 2 : 1;
    image->shape = (odct_shape){
        .size = (size_t)width * height * channels * bytes,
        .format = format,
        .width = width,
        .height = height,
        .channels = channels,
        .planes = 1,
        .plane_width = {width},
        .plane_height = {height},
        .bits = 8 * (uint32_t)bytes,
    };
    image->pixels = calloc((size_t)width * height, channels * bytes);
    return image->pixels ? 0 : reference_fail(image, ODCT_ERR_MEMORY, "out of memory");
}

/* Moves the image to `old`, whose pixels the caller frees, and gives it new ones to fill. */
static int renew(reference_image *image, reference_image *old, odct_format format, uint32_t width,
                 uint32_t height)
{
    *old = *image;
    if (reference_allocate(image, format, width, height) == 0)
        return 0;
    free(old->pixels);
    return -1;
}

uint32_t reference_sample(const uint8_t *samples, uint32_t bits, size_t index)
{
    if (bits <= 8)
        return samples[index];
    uint16_t sample;
    memcpy(&sample, samples + 2 * index, sizeof sample);
    return sample;
}

static uint32_t get(const reference_image *image, size_t index)
{
    return reference_sample(image->pixels, image->shape.bits, index);
}

static void set(reference_image *image, size_t index, uint64_t value)
{
    const uint16_t sample = (uint16_t)value;
    if (image->shape.bits > 8)
        memcpy(image->pixels + 2 * index, &sample, sizeof sample);
    else
        image->pixels[index] = (uint8_t)sample;
}

static uint32_t most_of(const reference_image *image)
{
    return image->precision ? (1U << image->precision) - 1 : 255;
}

static size_t area_of(const reference_image *image)
{
    return (size_t)image->shape.width * image->shape.height;
}

static size_t pixel_size(const reference_image *image)
{
    return (size_t)image->shape.channels * image->shape.bits / 8;
}

static uint8_t *pixel_at(const reference_image *image, uint32_t x, uint32_t y)
{
    return image->pixels + ((size_t)y * image->shape.width + x) * pixel_size(image);
}

static int repeat_gray(reference_image *image)
{
    reference_image old;
    if (renew(image, &old, ODCT_FORMAT_RGB, image->shape.width, image->shape.height))
        return -1;
    for (size_t i = 0; i < 3 * area_of(image); i++)
        set(image, i, get(&old, i / 3));
    free(old.pixels);
    return 0;
}

static int convert_cmyk(reference_image *image, odct_format format)
{
    reference_image old;
    if (renew(image, &old, format, image->shape.width, image->shape.height))
        return -1;
    const uint64_t most = most_of(image);
    for (size_t i = 0; i < area_of(image); i++) {
        uint64_t rgb[3];
        for (size_t c = 0; c < 3; c++)
            rgb[c] = ((uint64_t)get(&old, 4 * i + c) * get(&old, 4 * i + 3) + most / 2) / most;
        if (format == ODCT_FORMAT_GRAY)
            set(image, i, (19595 * rgb[0] + 38470 * rgb[1] + 7471 * rgb[2] + 32768) >> 16);
        for (size_t c = 0; c < 3 && format != ODCT_FORMAT_GRAY; c++)
            set(image, 3 * i + c, rgb[c]);
    }
    free(old.pixels);
    return 0;
}

static int orient(reference_image *image, uint32_t orientation)
{
    if (orientation == 1)
        return 0;
    const int transposed = orientation >= 5;
    const int from_right = orientation == 2 || orientation == 3 || orientation >= 7;
    const int from_bottom =
        orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
    const uint32_t width = transposed ? image->shape.height : image->shape.width;
    const uint32_t height = transposed ? image->shape.width : image->shape.height;
    reference_image old;
    if (renew(image, &old, image->shape.format, width, height))
        return -1;
    for (uint32_t y = 0; y < height; y++) {
        for (uint32_t x = 0; x < width; x++) {
            uint32_t old_x = transposed ? y : x;
            uint32_t old_y = transposed ? x : y;
            if (from_right)
                old_x = old.shape.width - 1 - old_x;
            if (from_bottom)
                old_y = old.shape.height - 1 - old_y;
            memcpy(pixel_at(image, x, y), pixel_at(&old, old_x, old_y), pixel_size(&old));
        }
    }
    free(old.pixels);
    return 0;
}

static int crop(reference_image *image, uint32_t left, uint32_t top, uint32_t width,
                uint32_t height)
{
    if (width == 0 || height == 0 || (uint64_t)left + width > image->shape.width ||
        (uint64_t)top + height > image->shape.height)
        return reference_fail(image, ODCT_ERR_ARGUMENT, "the crop is empty or outside the image");
    reference_image old;
    if (renew(image, &old, image->shape.format, width, height))
        return -1;
    for (uint32_t y = 0; y < height; y++) {
        memcpy(pixel_at(image, 0, y), pixel_at(&old, left, top + y), width * pixel_size(&old));
    }
    free(old.pixels);
    return 0;
}

static uint8_t weigh(const uint8_t *samples, size_t step, const int32_t *weights, uint32_t count)
{
    int32_t sum = 1 << (ODCT_WEIGHT_BITS - 1);
    for (size_t tap = 0; tap < count; tap++)
        sum += weights[tap] * samples[tap * step];
    sum >>= ODCT_WEIGHT_BITS;
    return (uint8_t)(sum < 0 ? 0 : sum > 255 ? 255 : sum);
}

/* One pass of a resize, a sample at a time. Only the weights are the library's. */
static int resample_axis(reference_image *image, const odct_axis *axis, bool vertical)
{
    if (axis->inputs == axis->outputs)
        return 0;
    const size_t taps = odct_longest_span(axis);
    odct_span *spans = calloc(axis->count, sizeof *spans);
    int32_t *weights = calloc(axis->count, taps * sizeof *weights);
    reference_image old = {0};
    const int failed = !spans || !weights ? reference_fail(image, ODCT_ERR_MEMORY, "out of memory")
                                          : renew(image, &old, image->shape.format,
                                                  vertical ? image->shape.width : axis->count,
                                                  vertical ? axis->count : image->shape.height);
    if (!failed) {
        odct_axis_weights(axis, spans, weights, taps, 1);
        const size_t channels = old.shape.channels, pitch = old.shape.width * channels;
        const size_t along = vertical ? pitch : channels, across = vertical ? channels : pitch;
        uint8_t *out = image->pixels;
        for (size_t y = 0; y < image->shape.height; y++) {
            for (size_t x = 0; x < image->shape.width; x++) {
                const size_t i = vertical ? y : x;
                const uint8_t *in = old.pixels + spans[i].first * along + (x + y - i) * across;
                for (size_t c = 0; c < channels; c++)
                    *out++ = weigh(in + c, along, weights + i * taps, spans[i].count);
            }
        }
        free(old.pixels);
    }
    free(weights);
    free(spans);
    return failed;
}

/* Pillow holds CMYK with 0 for no ink, and rounds those samples. */
static void swap_ink(reference_image *image, const odct_options *options)
{
    const bool is_plain = options->container && options->container->plain_cmyk;
    for (size_t i = 0;
         image->shape.format == ODCT_FORMAT_CMYK && !is_plain && i < image->shape.size; i++)
        image->pixels[i] = 255 - image->pixels[i];
}

static int resample(reference_image *image, uint32_t width, uint32_t height,
                    const odct_options *options)
{
    const odct_axis axes[2] = {
        {.inputs = image->shape.width, .outputs = width, .count = width, .filter = options->filter},
        {.inputs = image->shape.height,
         .outputs = height,
         .count = height,
         .filter = options->filter}};
    const bool down = odct_resizes_down_first(&axes[0], &axes[1], options->pillow);
    swap_ink(image, options);
    if (resample_axis(image, &axes[down], down) || resample_axis(image, &axes[!down], !down))
        return -1;
    swap_ink(image, options);
    return 0;
}

/* As ImageOps.contain. Python rounds halves to even, and so does rint(). */
static int fit(reference_image *image, const odct_options *options)
{
    if (image->shape.width <= options->width && image->shape.height <= options->height)
        return 0;
    const double old_width = image->shape.width;
    const double old_height = image->shape.height;
    double width = options->width;
    double height = options->height;
    if (old_width / old_height > width / height)
        height = fmax(1, rint(old_height / old_width * width));
    else if (old_width / old_height < width / height)
        width = fmax(1, rint(old_width / old_height * height));
    return resample(image, (uint32_t)width, (uint32_t)height, options);
}

/* As torchvision's Resize and CenterCrop. */
static int center(reference_image *image, const odct_options *options)
{
    const double shorter = fmin(image->shape.width, image->shape.height);
    const double width = floor((double)options->shorter_side * image->shape.width / shorter);
    const double height = floor((double)options->shorter_side * image->shape.height / shorter);
    if (options->width > width || options->height > height || fmax(width, height) > UINT32_MAX)
        return reference_fail(image, ODCT_ERR_ARGUMENT, "the centre is outside the resized image");
    if (resample(image, (uint32_t)width, (uint32_t)height, options))
        return -1;
    const uint32_t left = (uint32_t)rint((width - options->width) / 2);
    const uint32_t top = (uint32_t)rint((height - options->height) / 2);
    return crop(image, left, top, options->width, options->height);
}

static int resize(reference_image *image, const odct_options *options)
{
    if (options->resize == ODCT_RESIZE_NONE)
        return 0;
    if (most_of(image) != 255)
        return reference_fail(image, ODCT_ERR_UNSUPPORTED, "only 8-bit samples are resized");
    if (options->width == 0 || options->height == 0)
        return reference_fail(image, ODCT_ERR_ARGUMENT, "the size to resize to is zero");
    if (options->resize == ODCT_RESIZE_FIT)
        return fit(image, options);
    if (options->resize == ODCT_RESIZE_CENTER)
        return center(image, options);
    return resample(image, options->width, options->height, options);
}

static void reorder_rgb(reference_image *image, odct_format format)
{
    reference_image old;
    if (renew(image, &old, format, image->shape.width, image->shape.height))
        return;
    const int reversed =
        format == ODCT_FORMAT_BGR || format == ODCT_FORMAT_BGRA || format == ODCT_FORMAT_ABGR;
    const uint32_t opaque = image->precision > 12 ? 65535 : image->precision > 8 ? 4095 : 255;
    const int alpha_first = format == ODCT_FORMAT_ARGB || format == ODCT_FORMAT_ABGR;
    for (size_t i = 0; i < area_of(image); i++) {
        const size_t pixel = i * image->shape.channels;
        for (size_t c = 0; c < 3; c++)
            set(image, pixel + (size_t)alpha_first + (reversed ? 2 - c : c), get(&old, 3 * i + c));
        if (image->shape.channels == 4)
            set(image, pixel + (alpha_first ? 0 : 3), opaque);
    }
    free(old.pixels);
}

static void split_rgb(reference_image *image)
{
    reference_image old;
    if (renew(image, &old, ODCT_FORMAT_RGB_PLANAR, image->shape.width, image->shape.height))
        return;
    const size_t area = area_of(image);
    image->shape.channels = 1;
    image->shape.planes = 3;
    for (size_t c = 0; c < 3; c++) {
        image->shape.plane_width[c] = old.shape.width;
        image->shape.plane_height[c] = old.shape.height;
        for (size_t i = 0; i < area; i++)
            set(image, c * area + i, get(&old, 3 * i + c));
    }
    free(old.pixels);
}

void reference_finish(reference_image *image, const odct_options *options, uint32_t orientation)
{
    const odct_format format = options->format;
    if (image->shape.format == ODCT_FORMAT_CMYK && format != ODCT_FORMAT_CMYK &&
        convert_cmyk(image, format == ODCT_FORMAT_GRAY ? format : ODCT_FORMAT_RGB))
        return;
    if (image->shape.format == ODCT_FORMAT_GRAY && format != ODCT_FORMAT_GRAY &&
        format != ODCT_FORMAT_AUTO && repeat_gray(image))
        return;
    if (options->orient && orient(image, orientation))
        return;
    if ((options->crop_x || options->crop_y || options->crop_width || options->crop_height) &&
        crop(image, options->crop_x, options->crop_y, options->crop_width, options->crop_height))
        return;
    if (options->resize && image->shape.format == ODCT_FORMAT_TWO_CHANNEL) {
        reference_fail(image, ODCT_ERR_UNSUPPORTED, "two channels are not resized");
        return;
    }
    if (resize(image, options))
        return;
    if (options->mirror && orient(image, 2))
        return;
    if (options->bottom_up && orient(image, 4))
        return;
    if (format == ODCT_FORMAT_RGB_PLANAR)
        split_rgb(image);
    else if (format == ODCT_FORMAT_BGR || format == ODCT_FORMAT_RGBA ||
             format == ODCT_FORMAT_BGRA || format == ODCT_FORMAT_ARGB || format == ODCT_FORMAT_ABGR)
        reorder_rgb(image, format);
}
