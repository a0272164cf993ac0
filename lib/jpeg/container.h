/* What a container knows about the streams in it, and finding those that follow one another. */
#ifndef ODCT_JPEG_CONTAINER_H
#define ODCT_JPEG_CONTAINER_H

#include "jpeg/tables.h"

/* A checked odct_container, with its tables parsed. */
struct odct_parsed_container {
    odct_container stated;
    odct_tables tables;
    bool is_doubtful; /* libjpeg-turbo has to be asked what it makes of the tables. */
};

/* Checks the caller's struct. The result points into the caller's tables. */
odct_status odct_container_read(const odct_container *theirs, odct_parsed_container *container,
                                odct_error *error);

/* The same, into memory from malloc() that holds a copy of the tables too. */
odct_status odct_container_create(const odct_container *theirs, odct_parsed_container **container,
                                  odct_error *error);

/* Gives a frame what the container states. Fails if that does not suit the frame. */
odct_status odct_container_apply(const odct_parsed_container *container, odct_frame *frame,
                                 odct_error *error);

/* The first image in these bytes, or none. One that has no EOI ends where the next begins. */
odct_bytes odct_find_image(odct_bytes bytes);

#endif
