/* libjpeg-turbo has a function for the rows of each size of sample. */
#ifndef ODCT_DIAGNOSTICS_ROWS_H
#define ODCT_DIAGNOSTICS_ROWS_H

#include "trap.h"

static inline void read_rows(j_decompress_ptr decoder, JSAMPARRAY rows, JDIMENSION count)
{
#if LIBJPEG_TURBO_VERSION_NUMBER >= 3000000
    if (decoder->data_precision > 12)
        jpeg16_read_scanlines(decoder, (J16SAMPARRAY)rows, count);
    else if (decoder->data_precision > 8)
        jpeg12_read_scanlines(decoder, (J12SAMPARRAY)rows, count);
    else
#endif
        jpeg_read_scanlines(decoder, rows, count);
}

#endif
