/* The host side of the two-pass IDCT, and its C twin. */
#ifndef ODCT_STAGES_IDCT_H
#define ODCT_STAGES_IDCT_H

#include "stages/layout.h"

#include <stdbool.h>

enum { ODCT_BLOCK_SIZE = 64 * sizeof(int16_t) };

/* Stores a quantiser that is given row by row. */
void odct_set_quantizer(odct_plane *plane, const uint16_t factors[64]);

/* Reserves what the passes need, stores the plane, and adds its tiles to them and to the stage that
 * produces its blocks. The caller has set all but `coefficients` and `halfway`. */
void odct_describe_plane(odct_layout *layout, odct_plane *plane, odct_stage producer);

/* The twin of the row pass, for one transposed block: `halfway` gets 8 rows of `plane->size`.
 * Returns whether the block stayed in range, as the next does. */
bool odct_idct_rows_twin(const odct_plane *plane, const int16_t block[64], int16_t *halfway);

/* The twin of the column pass. `out` gets `plane->size` rows, `plane->pitch` bytes apart. */
bool odct_idct_columns_twin(const odct_plane *plane, const int16_t *halfway, void *out);

#endif
