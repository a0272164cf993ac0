/* The MD5 digest (RFC 1321), by which extended XMP is named. It is not used for security. */
#ifndef ODCT_JPEG_MD5_H
#define ODCT_JPEG_MD5_H

#include <stddef.h>
#include <stdint.h>

enum { ODCT_MD5_SIZE = 16 };

void odct_md5(const uint8_t *data, size_t size, uint8_t digest[ODCT_MD5_SIZE]);

#endif
