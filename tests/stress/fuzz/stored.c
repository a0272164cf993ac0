/* The fuzz targets for the files that octodct stores: the record of outputs, and the tuning. */
#include "targets.h"

#include <stdlib.h>
#include <string.h>

#include "cl/tuning.h"
#include "tools/driver/entries.h"
#include "tools/text.h"

enum { DEVICE_HASH = 0xD };

/* The file that the seeds' entries are about. */
static const struct stat output = {.st_size = 5, .st_mtim = {7, 9}};

void fuzz_record(const uint8_t *data, size_t size)
{
    if (size == 0)
        return;
    entries from = {.stream = cli_need(fmemopen((void *)data, size, "rb"))};
    origin made;
    if (entries_find(&from, "a.png", &output, &made) != RECORD_UNKNOWN)
        assert(memmem(data, size, " a.png", sizeof " a.png"));
    /* No file lies below a device, so compacting keeps only entries that cannot be examined. */
    char *kept = NULL;
    size_t kept_size = 0;
    FILE *to = cli_need(open_memstream(&kept, &kept_size));
    entries_copy_current(&from, "/dev/null/", (off_t)size, to);
    assert(fclose(to) == 0 && kept_size <= size);
    free(kept);
    entries_close(&from);
}

void write_record_seed(FILE *stream, uint64_t seed)
{
    fwrite("octodct record 1 0000000000000000", 1, sizeof "octodct record 1 " + 16, stream);
    struct stat status = output;
    status.st_size += (off_t)(seed % 2);
    for (uint64_t i = 0; i <= seed % 4; i++) {
        char text[ENTRY_SIZE];
        const origin made = {seed, i % 2};
        fwrite(text, 1, entry_format(text, i % 2 ? "d/b c.jpg" : "a.png", &status, made), stream);
    }
}

void fuzz_tuning(const uint8_t *data, size_t size)
{
    char *text = cli_need(strndup((const char *)data, size));
    odct_tuning tuning = odct_tuning_default();
    const bool is_sound = odct_tuning_parse(text, DEVICE_HASH, &tuning);
    for (int knob = 0; is_sound && knob < ODCT_KNOB_COUNT; knob++) {
        const uint32_t value = tuning.value[knob];
        assert(value >= odct_knobs[knob].min && value <= odct_knobs[knob].max);
        assert((value & (value - 1)) == 0);
    }
    free(text);
}

void write_tuning_seed(FILE *stream, uint64_t seed)
{
    fprintf(stream, "%soctodct-tuning 1\ndevice %x # note\n", seed % 2 ? "\xEF\xBB\xBF" : "",
            DEVICE_HASH);
    for (int knob = 0; knob < ODCT_KNOB_COUNT; knob++)
        fprintf(stream, "%s %u\n", odct_knobs[knob].name,
                seed % 2 ? odct_knobs[knob].min : odct_knobs[knob].max);
}
