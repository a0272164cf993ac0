/* Reserving and filling a scan's Huffman codes, and the lookup tables that are built from them. */
#ifndef ODCT_DEVICE_CODES_H
#define ODCT_DEVICE_CODES_H

#include "device/image.h"

/* Places an order, if the scan has codes, and sets the stream's fields for slots and tables. */
void odct_reserve_codes(odct_booking *booking, const odct_frame *frame, const odct_scan *scan,
                        uint32_t lookup_entries, odct_stream *stream);

/* Whether the same lookup tables serve both. */
bool odct_same_codes(const odct_scan *a, const odct_scan *b);

#endif
