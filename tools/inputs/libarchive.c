/* Loads libarchive on first use. */
#include "libarchive.h"

#ifdef HAVE_LIBARCHIVE
#include <dlfcn.h>
#include <pthread.h>

#include "tools/text.h"

static void *library;

static void load_library(void)
{
    library = dlopen("libarchive.so.13", RTLD_LAZY);
    if (!library)
        cli_fail("tar archives need libarchive: %s", dlerror());
}

void *cli_libarchive_function(const char *name)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_library);
    void *function = dlsym(library, name);
    if (!function)
        cli_fail("libarchive lacks %s", name);
    return function;
}
#endif
