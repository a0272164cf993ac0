/* The settings that change the kernels' speed and never their output, and the file that keeps
 * them for one device and driver. */
#ifndef ODCT_CL_TUNING_H
#define ODCT_CL_TUNING_H

#include "octodct.h"

#include <stdbool.h>

typedef enum odct_knob {
    ODCT_KNOB_WALK_GROUP, /* Work-items per group in the kernels that walk a sequential scan. */
    /* Work-items per group in the kernels that decode and transform blocks. */
    ODCT_KNOB_BLOCK_GROUP,
    ODCT_KNOB_PIXEL_GROUP, /* Work-items per group in the kernels that produce pixels. */
    ODCT_KNOB_PIECE_BYTES, /* Bytes of scan per work-item, in a batch that fills the device. */
    ODCT_KNOB_LEAD_BYTES,  /* How far before its piece a work-item starts to fall into step. */
    ODCT_KNOB_CHUNK_KIB,   /* JPEG data sent to the device at once. */
    ODCT_KNOB_COUNT
} odct_knob;

typedef struct odct_tuning {
    uint32_t value[ODCT_KNOB_COUNT];
} odct_tuning;

/* A knob takes the powers of two from `min` to `max`. */
typedef struct odct_knob_range {
    const char *name;
    uint32_t min, max, standard;
} odct_knob_range;

extern const odct_knob_range odct_knobs[ODCT_KNOB_COUNT];

odct_tuning odct_tuning_default(void);

/* Sets the knobs that a file's text lists, and spoils that text. Returns false if the file is
 * damaged or is not for the device with this hash. */
bool odct_tuning_parse(char *text, uint64_t device, odct_tuning *tuning);

/* The saved tuning of this device and driver. A missing, stale or damaged file gives the default.
 */
odct_tuning odct_tuning_load(const odct_device_info *device);

odct_status odct_tuning_save(const odct_device_info *device, const odct_tuning *tuning,
                             odct_error *error);

/* Where that file is, from malloc(), or NULL if the user has no home folder. */
char *odct_tuning_path(const odct_device_info *device);

#endif
