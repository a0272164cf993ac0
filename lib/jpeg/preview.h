/* Finding JPEG images inside data of unknown form, such as a maker note. */
#ifndef ODCT_JPEG_PREVIEW_H
#define ODCT_JPEG_PREVIEW_H

#include "jpeg/frame.h"

/* Gives the first one, through its EOI marker or else to the end of `bytes`. It is empty if there
 * is none. Its first byte may be anything, since some makers overwrite that. */
odct_bytes odct_find_preview(odct_bytes bytes);

#endif
