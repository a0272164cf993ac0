/* The tuning file. It is text, one "name value" a line, after a line with the format's version:
 *
 *     octodct-tuning 1
 *     device 9f86d081884c7d65
 *     walk_group 128
 *
 * `device` is the hash that also names the file, so a copy made for another device or driver is
 * stale. A knob that is not listed keeps its default, and a name that is not known is skipped. So
 * are a byte order mark, and comments from # to the end of the line. */
#include "cl/tuning.h"

#include "cl/store.h"
#include "util/error.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FORMAT_NAME "octodct-tuning"
enum { FORMAT_VERSION = 1 };

const odct_knob_range odct_knobs[ODCT_KNOB_COUNT] = {
    [ODCT_KNOB_WALK_GROUP] = {"walk_group", 32, 256, 256},
    [ODCT_KNOB_BLOCK_GROUP] = {"block_group", 32, 256, 128},
    [ODCT_KNOB_PIXEL_GROUP] = {"pixel_group", 32, 256, 128},
    [ODCT_KNOB_PIECE_BYTES] = {"piece_bytes", 64, 1024, 256},
    [ODCT_KNOB_LEAD_BYTES] = {"lead_bytes", 32, 512, 128},
    [ODCT_KNOB_CHUNK_KIB] = {"chunk_kib", 2048, 65536, 16384},
};

odct_tuning odct_tuning_default(void)
{
    odct_tuning tuning;
    for (int knob = 0; knob < ODCT_KNOB_COUNT; knob++)
        tuning.value[knob] = odct_knobs[knob].standard;
    return tuning;
}

char *odct_tuning_path(const odct_device_info *device)
{
    return odct_store_path("XDG_CONFIG_HOME", "/.config", odct_hash_device(device), "tuning");
}

static bool is_number(const char *word, int base, uint64_t expected)
{
    char *end;
    return strtoull(word, &end, base) == expected && !*end;
}

static bool set_knob(odct_tuning *tuning, const char *name, const char *word)
{
    for (int knob = 0; knob < ODCT_KNOB_COUNT; knob++) {
        if (strcmp(name, odct_knobs[knob].name) != 0)
            continue;
        for (uint32_t value = odct_knobs[knob].min; value <= odct_knobs[knob].max; value *= 2) {
            tuning->value[knob] = value;
            if (is_number(word, 10, value))
                return true;
        }
        return false;
    }
    return true;
}

bool odct_tuning_parse(char *text, uint64_t device, odct_tuning *tuning)
{
    static const char blanks[] = " \t\r\n";
    text += strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    for (char *comment = strchr(text, '#'); comment; comment = strchr(comment, '#'))
        memset(comment, ' ', strcspn(comment, "\n"));
    char *rest;
    int line = 0;
    for (char *name = strtok_r(text, blanks, &rest); name; name = strtok_r(NULL, blanks, &rest)) {
        const char *word = strtok_r(NULL, blanks, &rest);
        bool valid;
        if (!word)
            valid = false;
        else if (line == 0)
            valid = strcmp(name, FORMAT_NAME) == 0 && is_number(word, 10, FORMAT_VERSION);
        else if (line == 1)
            valid = strcmp(name, "device") == 0 && is_number(word, 16, device);
        else
            valid = set_knob(tuning, name, word);
        if (!valid)
            return false;
        line++;
    }
    return true;
}

odct_tuning odct_tuning_load(const odct_device_info *device)
{
    odct_tuning tuning = odct_tuning_default();
    size_t size;
    char *path = odct_tuning_path(device);
    char *text = path ? odct_store_read(path, &size) : NULL;
    if (text && !odct_tuning_parse(text, odct_hash_device(device), &tuning))
        tuning = odct_tuning_default();
    free(text);
    free(path);
    return tuning;
}

odct_status odct_tuning_save(const odct_device_info *device, const odct_tuning *tuning,
                             odct_error *error)
{
    char text[64 * (ODCT_KNOB_COUNT + 2)];
    size_t size = (size_t)snprintf(text, sizeof text, FORMAT_NAME " %d\ndevice %016" PRIx64 "\n",
                                   FORMAT_VERSION, odct_hash_device(device));
    /* What is left out follows the defaults of later releases. */
    for (int knob = 0; knob < ODCT_KNOB_COUNT; knob++)
        if (tuning->value[knob] != odct_knobs[knob].standard)
            size += (size_t)snprintf(text + size, sizeof text - size, "%s %" PRIu32 "\n",
                                     odct_knobs[knob].name, tuning->value[knob]);

    char *path = odct_tuning_path(device);
    if (!path)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "there is nowhere to save the tuning: set HOME or XDG_CONFIG_HOME");
    const odct_status status = odct_store_write(path, text, size, error);
    free(path);
    return status;
}
