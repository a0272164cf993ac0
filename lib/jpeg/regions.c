/* A region is given in shares of the image's width and height. They are read and written digit by
 * digit, since strtod() and printf() follow the application's locale. */
#include "jpeg/regions.h"

#include "util/numbers.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MILLION = 1000000 };

/* Reads a decimal number from the front of `text`. */
static bool read_share(const char **text, double *share)
{
    const char *at = *text + (**text == '-'), *first = at;
    double number = 0, unit = 1;
    for (bool has_point = false; (*at >= '0' && *at <= '9') || (*at == '.' && !has_point); at++) {
        unit *= has_point ? 10 : 1;
        has_point |= *at == '.';
        number = *at == '.' ? number : number * 10 + (*at - '0');
    }
    const bool has_digits = at > first;
    if (*at == 'e' || *at == 'E') {
        char *end;
        unit /= pow(10, (double)strtol(at + 1, &end, 10));
        at = end;
    }
    *share = (**text == '-' ? -number : number) / unit;
    *text = at;
    return has_digits && isfinite(*share);
}

static void add_share(odct_xml_value *value, const char *before, double share)
{
    const long millionths = lround(ODCT_CLAMP(share, 0, 1) * MILLION);
    const size_t used = strlen(value->text);
    snprintf(value->text + used, sizeof value->text - used, "%s%ld.%06ld", before,
             millionths / MILLION, millionths % MILLION);
}

static double move_extent(const odct_change *change, uint32_t axis, double share)
{
    return fabs(odct_move_share(change, axis, share) - odct_move_share(change, axis, 0));
}

bool odct_move_area(const odct_change *change, char field, odct_xml_value *value)
{
    const char *text = value->text;
    double share;
    if (!read_share(&text, &share) || *text)
        return false;
    const uint32_t axis = field == 'y' || field == 'h';
    *value = (odct_xml_value){0};
    add_share(value, "",
              field == 'x' || field == 'y' ? odct_move_share(change, axis, share)
                                           : move_extent(change, axis, share));
    return true;
}

bool odct_move_rectangle(const odct_change *change, odct_xml_value *value)
{
    const char *text = value->text;
    double old[4], moved[4];
    for (int i = 0; i < 4; i++)
        if (!read_share(&text, &old[i]) || *text++ != (i < 3 ? ',' : '\0'))
            return false;
    for (uint32_t axis = 0; axis < 2; axis++) {
        const uint32_t to = odct_new_axis(change, axis);
        moved[to] = fmin(odct_move_share(change, axis, old[axis]),
                         odct_move_share(change, axis, old[axis] + old[2 + axis]));
        moved[2 + to] = move_extent(change, axis, old[2 + axis]);
    }
    *value = (odct_xml_value){0};
    for (int i = 0; i < 4; i++)
        add_share(value, i ? ", " : "", moved[i]);
    return true;
}
