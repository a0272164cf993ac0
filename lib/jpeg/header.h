/* A file's header: all that comes before the data of its first scan. It is parsed once, and
 * read-only from then on. */
#ifndef ODCT_JPEG_HEADER_H
#define ODCT_JPEG_HEADER_H

#include "jpeg/container.h"
#include "jpeg/metadata.h"

typedef struct odct_header {
    odct_bytes file;
    const odct_parsed_container *container;
    odct_frame frame;
    odct_exif exif;
    odct_bytes xmp;
    bool has_icc;       /* The file has at least one chunk of a profile. */
    odct_tables tables; /* The tables in force at the first scan. */
    odct_bytes scans;   /* From the first SOS marker on. Empty if the tables are malformed. */
} odct_header;

/* `header` is filled for ODCT_OK and ODCT_WARNING, and points into the file. Statuses and messages
 * are libjpeg-turbo's. */
odct_status odct_header_read(odct_bytes file, const odct_parsed_container *container, bool strict,
                             odct_header *header, odct_error *error);

/* Fails as decoding would, if the first scan needs a table that is not defined. */
odct_status odct_header_check_tables(const odct_header *header, odct_error *error);

/* Gives the factors of each component, row by row, from the table that is in its slot when its
 * first scan begins. */
odct_status odct_header_quantizers(const odct_header *header,
                                   uint16_t factors[ODCT_MAX_COMPONENTS][64], odct_error *error);

/* What it says, in the API's terms. The shape is left zero. */
odct_info odct_header_info(const odct_header *header);

#endif
