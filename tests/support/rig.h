/* Running stages one at a time on an arena that the test can see whole.
 *
 * A test describes its work, puts its input into `arena`, and calls rig_expect(). The twin then
 * writes to the copy that this returns, and rig_check() compares every byte of the two. So a store
 * that strays anywhere in the arena shows. */
#ifndef ODCT_TESTS_RIG_H
#define ODCT_TESTS_RIG_H

#include "stages/image.h"
#include "stages/kernels.h"
#include "tests/support/fixtures.h"

/* The offset of the image's odct_flags. */
enum { RIG_FLAGS = 0 };

typedef struct rig {
    odct_layout start, end;
    size_t size;
    uint8_t *arena, *expected;
    char label[400]; /* For reports of failure. */
} rig;

/* The device's program, and its tuning. */
const odct_program *rig_program(void);
odct_tuning rig_tuning(void);

/* Calls `describe` twice, to measure and then to write. What it does not write is FILL. */
rig rig_open(void (*describe)(odct_layout *layout, void *argument), void *argument,
             const char *label);

/* Reads a file's frame and script. The test sets the pieces and leads, and clears the script. */
odct_image rig_read_image(image_file file);

/* Gives the image the recipe of `options`, and describes all its stages. */
rig rig_open_image(odct_image *image, const odct_options *options, const char *label);

void rig_close(rig *bench);

/* The `index`-th descriptor that has tiles in a stage, or NULL past the last. */
const void *rig_descriptor(const rig *bench, odct_stage stage, unsigned index);

/* Runs the stages from `first` to `last` on `arena`. */
void rig_run(rig *bench, odct_stage first, odct_stage last);

/* Returns a copy of the arena as it is now. */
uint8_t *rig_expect(rig *bench);

/* Runs one stage, and expects the arena to end up as that copy is by now. */
void rig_check(rig *bench, odct_stage stage);

#endif
