/* Telling JPEG files from the other kinds that turn up with a .jpg name. */
#ifndef ODCT_JPEG_SIGNATURE_H
#define ODCT_JPEG_SIGNATURE_H

#include "jpeg/frame.h"

/* ODCT_OK, or ODCT_ERR_NOT_JPEG with what the file is instead. */
odct_status odct_check_signature(odct_bytes file, odct_error *error);

#endif
