/* libpng, with what reading and writing share. */
#ifndef CLI_DRIVER_LIBPNG_H
#define CLI_DRIVER_LIBPNG_H

#include <png.h>

/* Without a handler, libpng prints its warnings. */
static inline void ignore_warning(png_structp png, png_const_charp message)
{
    (void)png;
    (void)message;
}

#endif
