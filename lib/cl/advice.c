/* Why a driver that is installed shows no device, and the cure. */
#include "cl/advice.h"

#include "cl/store.h"
#include "util/error.h"
#include "util/numbers.h"

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define NVIDIA_LIBRARY "libnvidia-opencl.so.1"

static const char *variable_or(const char *name, const char *otherwise)
{
    const char *value = getenv(name);
    return value && value[0] ? value : otherwise;
}

static bool names_nvidia(const char *text)
{
    return text && strstr(text, "libnvidia-opencl");
}

static bool registers_nvidia(const char *folder)
{
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "%s/*.icd", folder);
    glob_t files = {0};
    bool found = false;
    if (glob(pattern, 0, NULL, &files) == 0) {
        for (size_t i = 0, size; i < files.gl_pathc && !found; i++) {
            char *text = odct_store_read(files.gl_pathv[i], &size);
            found = names_nvidia(text);
            free(text);
        }
    }
    globfree(&files);
    return found;
}

/* NVIDIA's container runtime brings the library in, but not the file that tells the ICD loader. */
bool odct_nvidia_is_unregistered(const odct_device_list *list, odct_error *advice)
{
    for (uint32_t i = 0; i < list->count; i++)
        if (strcmp(list->devices[i].info.platform, ODCT_NVIDIA_PLATFORM) == 0)
            return false;
    /* If this variable names no folder, it names the one driver that the user wants. */
    const char *folder = variable_or("OCL_ICD_VENDORS", NULL);
    struct stat file_status;
    if (folder && (stat(folder, &file_status) != 0 || !S_ISDIR(file_status.st_mode)))
        return false;
    if (!folder)
        folder = variable_or("OPENCL_VENDOR_PATH", "/etc/OpenCL/vendors");
    /* The library stays loaded, as drivers do: they are not written to be unloaded. */
    if (names_nvidia(getenv("OCL_ICD_FILENAMES")) || registers_nvidia(folder) ||
        !dlopen(NVIDIA_LIBRARY, RTLD_LAZY))
        return false;
    odct_say(advice,
             "NVIDIA's OpenCL driver is installed, but its GPUs are hidden for lack of nvidia.icd; "
             "run: mkdir -p '%s' && echo " NVIDIA_LIBRARY " > '%s/nvidia.icd'",
             folder, folder);
    return true;
}

/* PoCL has just tried to make the folder, so it is enough to look at the outcome. */
bool odct_pocl_has_no_cache(const odct_device_list *list, odct_error *advice)
{
    static const struct {
        const char *variable, *below;
    } places[] = {{"POCL_CACHE_DIR", ""},
                  {"XDG_CACHE_HOME", "/pocl/kcache"},
                  {"HOME", "/.cache/pocl/kcache"}};
    for (size_t i = 0; list->has_empty_pocl && i < ODCT_COUNT(places); i++) {
        const char *base = variable_or(places[i].variable, NULL);
        if (!base)
            continue;
        char inside[PATH_MAX];
        snprintf(inside, sizeof inside, "%s%s/", base, places[i].below);
        if (access(inside, W_OK) == 0)
            return false;
        odct_say(advice,
                 "PoCL is installed, but shows no device because it cannot write its cache under "
                 "%s=%s; set POCL_CACHE_DIR to a writable folder",
                 places[i].variable, base);
        return true;
    }
    return false;
}
