/* The files that the library keeps for a user: cached programs and tunings. */
#ifndef ODCT_CL_STORE_H
#define ODCT_CL_STORE_H

#include "octodct.h"

#define ODCT_HASH_START UINT64_C(0xcbf29ce484222325)

/* Continues a 64-bit FNV-1a hash. */
uint64_t odct_hash(uint64_t hash, const void *data, size_t size);

/* A hash of what identifies a device and its driver. */
uint64_t odct_hash_device(const odct_device_info *device);

/* "BASE/octodct/KEY.suffix", from malloc(). BASE is the XDG folder that `variable` names, or else
 * `in_home` under $HOME. Returns NULL if neither is set. */
char *odct_store_path(const char *variable, const char *in_home, uint64_t key, const char *suffix);

/* A whole file, from malloc() and followed by a zero byte. Returns NULL if it cannot be read. */
char *odct_store_read(const char *path, size_t *size);

/* Replaces a file in one step, creating its folders, so that readers see the old or the new. */
odct_status odct_store_write(const char *path, const void *data, size_t size, odct_error *error);

#endif
