/* Reads PBM, PGM and PPM, in text or binary. Samples are scaled to eight bits as cjpeg does. */
#include <ctype.h>
#include <string.h>

#include "read_pixels.h"
#include "tools/text.h"

typedef struct cursor {
    const uint8_t *at, *end;
    const char *problem;
} cursor;

static const char cut_short[] = "it ends early";

static void skip_blanks(cursor *in)
{
    for (bool in_comment = false; in->at < in->end; in->at++) {
        in_comment = *in->at == '#' || (in_comment && *in->at != '\n' && *in->at != '\r');
        if (!in_comment && !isspace(*in->at))
            return;
    }
}

static uint32_t read_number(cursor *in, int max_digits)
{
    skip_blanks(in);
    if (!in->problem && (in->at == in->end || !isdigit(*in->at)))
        in->problem = in->at == in->end ? cut_short : "a number is missing";
    uint64_t number = 0;
    for (; max_digits != 0 && in->at < in->end && isdigit(*in->at); in->at++, max_digits--)
        number = number > INT32_MAX ? number : number * 10 + (*in->at - '0');
    return number > INT32_MAX ? INT32_MAX : (uint32_t)number;
}

/* One blank stands between the last number and the samples. It may be the end of a comment. */
static void end_header(cursor *in)
{
    if (in->at < in->end && *in->at == '#')
        while (in->at < in->end && *in->at != '\n' && *in->at != '\r')
            in->at++;
    if (in->at < in->end && !isspace(*in->at++) && !in->problem)
        in->problem = "no blank follows its header";
}

/* `kind` is the digit of the signature. A binary file is known to be long enough. */
static void read_samples(cursor *in, int kind, uint32_t most, const odct_pixels *pixels,
                         uint8_t *data)
{
    const size_t bitmap_row = (pixels->width + 7) / 8;
    for (size_t i = 0; i < pixels->size && !in->problem; i++) {
        uint32_t value;
        if (kind <= 3)
            value = read_number(in, kind == 1 ? 1 : -1);
        else if (kind == 4)
            value = in->at[i / pixels->width * bitmap_row + i % pixels->width / 8] >>
                        (7 - i % pixels->width % 8) &
                    1;
        else
            value = most > 255 ? (uint32_t)in->at[2 * i] << 8 | in->at[2 * i + 1] : in->at[i];
        if (value > most)
            in->problem = "a sample is above the stated maximum";
        data[i] = (uint8_t)(kind % 3 == 1 ? 255 * !value : (value * 255 + most / 2) / most);
    }
}

bool read_pnm(const cli_file *file, const backdrop *behind, odct_pixels *pixels, uint8_t *data,
              odct_error *error)
{
    (void)behind;
    cursor in = {file->data + 2, file->data + file->size, NULL};
    const int kind = file->data[1] - '0';
    pixels->format = kind % 3 == 0 ? ODCT_FORMAT_RGB : ODCT_FORMAT_GRAY;
    pixels->width = read_number(&in, -1);
    pixels->height = read_number(&in, -1);
    const uint32_t most = kind % 3 == 1 ? 1 : read_number(&in, -1);
    end_header(&in);
    const uint64_t samples = (uint64_t)pixels->width * pixels->height * (kind % 3 == 0 ? 3 : 1);
    const uint64_t left = (uint64_t)(in.end - in.at) >> (kind > 4 && most > 255);
    if (!in.problem && (samples == 0 || most == 0 || most > UINT16_MAX))
        in.problem = "a side or the maximum is out of range";
    if (!in.problem &&
        (kind == 4 ? (uint64_t)(pixels->width + 7) / 8 * pixels->height : samples) > left)
        in.problem = cut_short;
    pixels->size = (size_t)samples;

    if (data && !in.problem && kind > 4 && most == 255)
        memcpy(data, in.at, pixels->size);
    else if (data && !in.problem)
        read_samples(&in, kind, most, pixels, data);
    return !in.problem || cli_refuse(error, "bad PNM file: %s", in.problem);
}

pixels_reader *reader_of(const cli_file *file)
{
    if (file->size >= 8 && memcmp(file->data, "\x89PNG\r\n\32\n", 8) == 0)
        return read_png;
    const bool is_pnm =
        file->size > 2 && file->data[0] == 'P' && file->data[1] >= '1' && file->data[1] <= '6';
    return is_pnm ? read_pnm : NULL;
}
