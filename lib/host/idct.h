/* The C reference of the two-pass IDCT: plain C that gives the same values as the kernels. */
#ifndef ODCT_HOST_IDCT_H
#define ODCT_HOST_IDCT_H

#include "kernels/planes.h"
#include "plan/output.h"

/* The C reference of the row pass, for one transposed block: `halfway` gets 8 rows of
 * `plane->size`. Returns whether the block stayed in range, as the next does. */
bool odct_idct_rows_reference(const odct_plane *plane, const int16_t block[64], int16_t *halfway);

/* The C reference of the column pass. `out` gets `plane->size` rows, `plane->pitch` bytes apart. */
bool odct_idct_columns_reference(const odct_plane *plane, const int16_t *halfway, void *out);

/* Makes the plane of a grey picture of blocks that is one block wide. Returns as odct_idct(). */
odct_status odct_host_idct(const odct_picture *picture, const odct_output *output,
                           odct_error *error);

#endif
