/* Collecting the files that a chunk has encoded. Its first download brings their receipts, and a
 * second one all their bytes, straight into lent memory. */
#ifndef ODCT_DEVICE_COLLECT_H
#define ODCT_DEVICE_COLLECT_H

#include "device/chunk.h"

/* After odct_chunk_finish(): gives each file its place, and sends the download. Returns false if
 * there is none. Device jobs get another outcome if a file has outgrown its room, or has no memory.
 */
bool odct_collect_start(odct_chunk *chunk, const odct_file_lender *lender);

/* Waits for the download if need be, and writes the markers around each file's scans. */
odct_status odct_collect_finish(odct_chunk *chunk, odct_error *error);

#endif
