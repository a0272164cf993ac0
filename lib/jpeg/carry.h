/* Carrying a file's metadata over to an image that has been made of it. */
#ifndef ODCT_JPEG_CARRY_H
#define ODCT_JPEG_CARRY_H

#include "jpeg/change.h"
#include "jpeg/settings.h"

/* The kinds of odct_keep that the encoding has itself. */
uint64_t odct_given_kinds(const odct_encoding *encoding);

/* As odct_read_metadata(). Returns false without memory. */
bool odct_carry_metadata(const odct_header *header, const odct_change *change,
                         odct_encoding *encoding, void **memory);

/* Gives the settings for one file: `asked` with the metadata that it takes over. They come
 * from malloc(), and are NULL if `asked` will do. `given_icc` is the profile of pixels that come
 * from no file. Returns false without memory. */
bool odct_carry_settings(const odct_header *header, odct_bytes given_icc, const odct_change *change,
                         const odct_settings *asked, odct_settings **own);

#endif
