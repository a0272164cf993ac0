/* The numbers in a file that count bytes across its main image, such as the offsets in MPF. They
 * can be written only once the size of the new image is known. */
#ifndef ODCT_JPEG_LINKS_H
#define ODCT_JPEG_LINKS_H

#include "jpeg/trailer.h"

/* Lists them in `links`, and corrects the sizes of further images. `file` is the source, and
 * `segments` are those that follow the new file's SOI marker. */
void odct_links_find(odct_bytes file, odct_trailer *trailer, odct_buffer *segments,
                     odct_buffer *links);

/* Writes them into a new file, whose image has `image_size` bytes and is followed by its trailer.
 */
void odct_links_write(const odct_buffer *links, uint8_t *file, size_t image_size);

#endif
