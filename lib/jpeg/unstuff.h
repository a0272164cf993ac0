/* Copying a scan's data without its stuffed bytes and restart markers. */
#ifndef ODCT_JPEG_UNSTUFF_H
#define ODCT_JPEG_UNSTUFF_H

#include "jpeg/script.h"

/* `out` is aligned to 16 bytes, or for speed to 64, and has room for `scan->coded.size`, which is
 * less than 2^29. `starts` gets the bit at which each restart interval begins in `out`, and then
 * the end of the last.
 *
 * Returns false unless there are `scan->intervals` of them, none empty, with their markers in
 * sequence, and the scan ends where the script expects. */
bool odct_unstuff(const odct_scan *scan, uint8_t *out, uint32_t *starts);

#endif
