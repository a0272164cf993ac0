/* Wraps all by which the library gets memory or threads, libjpeg-turbo's allocator included. */
#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <jpeglib.h>

#include <jerror.h>

#include "injection.h"
#include "runner.h"

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names. */

#define DECLARE(name) __typeof__(name) __real_##name, __wrap_##name
#define STRIKES(name) fault_strikes(FAULT_MEMORY, name)

DECLARE(aligned_alloc);
DECLARE(asprintf);
DECLARE(calloc);
DECLARE(free);
DECLARE(jpeg_CreateCompress);
DECLARE(jpeg_CreateDecompress);
DECLARE(malloc);
DECLARE(pthread_create);
DECLARE(realloc);
DECLARE(strdup);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *live[1024];
static size_t live_count;

static void *track(void *block)
{
    if (!block || !fault_is_armed())
        return block;
    pthread_mutex_lock(&lock);
    REQUIRE(live_count < COUNT_OF(live), "too many allocations to track");
    live[live_count++] = block;
    pthread_mutex_unlock(&lock);
    return block;
}

static void forget(const void *block)
{
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < live_count; i++)
        if (live[i] == block)
            live[i] = live[--live_count];
    pthread_mutex_unlock(&lock);
}

long live_allocations(void)
{
    pthread_mutex_lock(&lock);
    const long count = (long)live_count;
    pthread_mutex_unlock(&lock);
    return count;
}

void *__wrap_malloc(size_t size)
{
    return STRIKES("malloc") ? NULL : track(__real_malloc(size));
}

void *__wrap_calloc(size_t count, size_t size)
{
    return STRIKES("calloc") ? NULL : track(__real_calloc(count, size));
}

void *__wrap_aligned_alloc(size_t alignment, size_t size)
{
    return STRIKES("aligned_alloc") ? NULL : track(__real_aligned_alloc(alignment, size));
}

void *__wrap_realloc(void *block, size_t size)
{
    if (STRIKES("realloc"))
        return NULL;
    forget(block);
    return track(__real_realloc(block, size));
}

char *__wrap_strdup(const char *text)
{
    return STRIKES("strdup") ? NULL : track(__real_strdup(text));
}

CLI_PRINTF(2, 3) int __wrap_asprintf(char **text, const char *format, ...)
{
    if (STRIKES("asprintf"))
        return -1;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(text, format, arguments);
    va_end(arguments);
    track(length < 0 ? NULL : *text);
    return length;
}

void __wrap_free(void *block)
{
    forget(block);
    __real_free(block);
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument)
{
    if (STRIKES("pthread_create"))
        return EAGAIN;
    return __real_pthread_create(thread, attributes, run, argument);
}

/* libjpeg-turbo is a shared library, whose calls of malloc() the linker cannot reach. It takes
 * small objects from pools, so its memory runs out where it asks for a large one. */
static _Thread_local struct jpeg_memory_mgr real_manager;

static void *allocate_large(j_common_ptr codec, int pool, size_t size)
{
    if (STRIKES("libjpeg-turbo's alloc_large"))
        ERREXIT1(codec, JERR_OUT_OF_MEMORY, 0);
    return real_manager.alloc_large(codec, pool, size);
}

static JSAMPARRAY allocate_rows(j_common_ptr codec, int pool, JDIMENSION width, JDIMENSION rows)
{
    if (STRIKES("libjpeg-turbo's alloc_sarray"))
        ERREXIT1(codec, JERR_OUT_OF_MEMORY, 0);
    return real_manager.alloc_sarray(codec, pool, width, rows);
}

static void intercept(j_common_ptr codec, const char *call)
{
    if (STRIKES(call))
        ERREXIT1(codec, JERR_OUT_OF_MEMORY, 0);
    real_manager = *codec->mem;
    codec->mem->alloc_large = allocate_large;
    codec->mem->alloc_sarray = allocate_rows;
}

void __wrap_jpeg_CreateCompress(j_compress_ptr compressor, int version, size_t size)
{
    __real_jpeg_CreateCompress(compressor, version, size);
    intercept((j_common_ptr)compressor, "jpeg_create_compress");
}

void __wrap_jpeg_CreateDecompress(j_decompress_ptr decompressor, int version, size_t size)
{
    __real_jpeg_CreateDecompress(decompressor, version, size);
    intercept((j_common_ptr)decompressor, "jpeg_create_decompress");
}

/* NOLINTEND(bugprone-reserved-identifier) */
