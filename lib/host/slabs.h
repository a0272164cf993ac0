/* Decoding one image on several threads, each of which takes a slab (see jpeg/slabs.h). */
#ifndef ODCT_HOST_SLABS_H
#define ODCT_HOST_SLABS_H

#include "jpeg/decode.h"
#include "util/pool.h"

/* Serves a request for the whole image in up to `most` slabs. Returns false if the file has none,
 * or is damaged: then only a decoding from its start tells what libjpeg-turbo makes of it. */
bool odct_decode_in_slabs(const odct_header *header, odct_pixel_request *request, odct_pool *pool,
                          size_t most);

#endif
