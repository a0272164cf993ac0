/* Finding a device by its name or number, and saying why there is none. */
#include "cl/devices.h"

#include "cl/advice.h"
#include "cl/choice.h"
#include "util/error.h"
#include "util/process.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static _Atomic pid_t first_user;

bool odct_cl_forked(void)
{
    const pid_t user = atomic_load(&first_user);
    return user && user != odct_process_id();
}

odct_status odct_cl_claim(odct_error *error)
{
    if (odct_cl_forked())
        return ODCT_FAIL(error, ODCT_ERR_NO_DEVICE,
                         "OpenCL cannot be used in a process that was forked after its parent "
                         "used OpenCL: spawn the process instead");
    atomic_store(&first_user, odct_process_id());
    return ODCT_OK;
}

static void add_line(odct_error *error, const odct_error *line)
{
    const size_t used = strlen(error->message);
    snprintf(error->message + used, sizeof error->message - used, "\n%.1000s", line->message);
}

/* Adds a line for each reason why a device is hidden, or why one that matches is passed over.
 * Returns whether it has added any. */
static bool add_reasons(const odct_device_list *list, const char *name, odct_error *error)
{
    if (!error)
        return false;
    const size_t before = strlen(error->message);
    odct_error line;
    if (odct_nvidia_is_unregistered(list, &line))
        add_line(error, &line);
    if (strcasecmp(name, "gpu") != 0 && odct_pocl_has_no_cache(list, &line))
        add_line(error, &line);
    for (const odct_device *device = list->devices; device < list->devices + list->count; device++)
        if (odct_device_matches(&device->info, name) && odct_device_check(device, &line) != ODCT_OK)
            add_line(error, &line);
    return error->message[before];
}

static odct_status explain_empty(const odct_device_list *list, odct_error *error)
{
    odct_say(error, "no OpenCL device was found");
    if (!add_reasons(list, "auto", error))
        odct_say(error,
                 "no OpenCL device was found: install your GPU's OpenCL driver (on Debian "
                 "nvidia-opencl-icd, intel-opencl-icd or mesa-opencl-icd), or pocl-opencl-icd "
                 "to run on the CPU");
    return ODCT_ERR_NO_DEVICE;
}

static odct_status explain_no_choice(const odct_device_list *list, const char *name,
                                     odct_error *error)
{
    bool any_match = false;
    for (uint32_t i = 0; i < list->count; i++)
        any_match |= odct_device_matches(&list->devices[i].info, name);
    if (any_match)
        odct_say(error, "no usable OpenCL device matches \"%s\"", name);
    else
        odct_say(error,
                 "no OpenCL device matches \"%s\": give auto, gpu, cpu, an index "
                 "below %u, or part of a name that `octodct devices` lists",
                 name, list->count);
    add_reasons(list, name, error);
    return ODCT_ERR_NO_DEVICE;
}

/* On success the list has at least one device. The caller frees it in any case. */
static odct_status list_devices(odct_device_list **list, odct_error *error)
{
    *list = calloc(1, sizeof **list);
    if (!*list)
        return ODCT_NO_MEMORY(error);
    odct_status status = odct_cl_claim(error);
    if (status == ODCT_OK)
        status = odct_device_list_fill(*list, error);
    if (status != ODCT_OK)
        return status;
    const odct_device *ranked[ODCT_MAX_DEVICES];
    if (odct_rank_devices(*list, "auto", ranked))
        (*list)->devices[ranked[0]->info.index].info.is_default = 1;
    return (*list)->count ? ODCT_OK : explain_empty(*list, error);
}

static odct_status try_in_turn(const odct_device *const *ranked, size_t count,
                               odct_cl_attempt attempt, odct_error *error)
{
    const odct_status first = attempt.run(ranked[0]->id, attempt.argument, error);
    for (size_t i = 1; first != ODCT_OK && first != ODCT_ERR_MEMORY && i < count; i++)
        if (attempt.run(ranked[i]->id, attempt.argument, NULL) == ODCT_OK)
            return ODCT_OK;
    return first;
}

static odct_status explain_no_gpu(const odct_device_list *list, const char *name, odct_error *error)
{
    odct_say(error, "no usable GPU was found");
    if (!add_reasons(list, name, error))
        error->message[0] = '\0';
    return ODCT_OK;
}

/* `explain` gives the outcome if there is no device to try. */
static odct_status start(const char *name, odct_cl_attempt attempt,
                         odct_status (*explain)(const odct_device_list *, const char *,
                                                odct_error *),
                         odct_error *error)
{
    odct_device_list *list;
    odct_status status = list_devices(&list, error);
    if (status == ODCT_OK) {
        const odct_device *ranked[ODCT_MAX_DEVICES];
        const size_t count = odct_rank_devices(list, name, ranked);
        status = count ? try_in_turn(ranked, count, attempt, error) : explain(list, name, error);
    }
    free(list);
    return status;
}

odct_status odct_cl_start(const char *name, odct_cl_attempt attempt, odct_error *error)
{
    return start(name, attempt, explain_no_choice, error);
}

odct_status odct_cl_start_any_gpu(odct_cl_attempt attempt, odct_error *error)
{
    return start("gpu", attempt, explain_no_gpu, error);
}

static odct_status take(cl_device_id device, void *result, odct_error *error)
{
    (void)error;
    *(cl_device_id *)result = device;
    return ODCT_OK;
}

odct_status odct_cl_select(const char *name, cl_device_id *device, odct_error *error)
{
    return odct_cl_start(name, (odct_cl_attempt){take, device}, error);
}

odct_status odct_cl_describe(cl_device_id id, odct_device_info *info, odct_error *error)
{
    odct_device_list *list;
    odct_device device = {0};
    odct_status status = list_devices(&list, error);
    for (uint32_t i = 0; status == ODCT_OK && i < list->count; i++)
        if (list->devices[i].id == id)
            device = list->devices[i];
    free(list);
    if (status == ODCT_OK && !device.id) {
        status = odct_device_query(id, &device, error);
        device.info.index = UINT32_MAX;
    }
    *info = device.info;
    return status == ODCT_OK ? odct_device_check(&device, error) : status;
}

odct_status odct_cl_describe_listed(uint32_t index, odct_device_info *info, odct_error *error)
{
    odct_device_list *list;
    odct_status status = list_devices(&list, error);
    if (status == ODCT_OK && index >= list->count) {
        status = ODCT_FAIL(error, ODCT_ERR_NO_DEVICE,
                           "there is no OpenCL device %u: the last is %u", index, list->count - 1);
        add_reasons(list, "auto", error);
    }
    if (status == ODCT_OK)
        *info = list->devices[index].info;
    free(list);
    return status;
}
