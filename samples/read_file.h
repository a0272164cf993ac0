/* The library decodes from memory, so the samples of its API start by reading a file. */
#ifndef ODCT_READ_FILE_H
#define ODCT_READ_FILE_H

#include <stdio.h>
#include <stdlib.h>

/* Returns a whole file, from malloc(). A failure prints its cause and returns NULL. */
static inline void *read_file(const char *path, size_t *size)
{
    FILE *file = fopen(path, "rb");
    unsigned char *data = NULL;
    *size = 0;
    for (size_t capacity = 1 << 16; file; capacity *= 2) {
        unsigned char *larger = realloc(data, capacity);
        if (!larger)
            break;
        data = larger;
        *size += fread(data + *size, 1, capacity - *size, file);
        if (ferror(file))
            break;
        if (*size < capacity) {
            fclose(file);
            return data;
        }
    }
    perror(path);
    if (file)
        fclose(file);
    free(data);
    *size = 0;
    return NULL;
}

#endif
