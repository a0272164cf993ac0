/* Running stages one at a time on an arena that the test can see whole.
 *
 * A test reserves its work, puts its input into `arena`, and calls rig_expect(). The C reference
 * then writes to the copy that this returns, and rig_check() compares every byte of the two. So a
 * store that strays anywhere in the arena shows. */
#ifndef ODCT_TESTS_RIG_H
#define ODCT_TESTS_RIG_H

#include "device/booking.h"
#include "device/kernels.h"
#include "tests/support/fixtures.h"

/* The offset of the image's odct_flags. */
enum { RIG_FLAGS = 0 };

enum { RIG_STEP_LISTS = 32 };

typedef struct rig {
    odct_layout start, end;
    /* A step stage has work only if the list whose turn it is belongs to it. Running it ends that
     * turn. */
    odct_step_list step_lists[RIG_STEP_LISTS];
    uint32_t step_list_count, step_turn;
    size_t size;
    uint8_t *arena, *expected;
    char label[400]; /* For reports of failure. */
} rig;

/* A file as the device executor takes it. It points into itself. */
typedef struct rig_file {
    odct_header header;
    odct_script script;
    odct_output output;
    odct_image image;
    odct_launch_sizes launch_sizes;
    uint32_t indent; /* Bytes by which its scans are out of alignment in the arena. */
    odct_offset input;
} rig_file;

/* The device's program. */
const odct_program *rig_program(void);

/* Calls `reserve` twice, to measure and then to place, and fills its orders. All else is FILL.
 * `image` is what the orders draw on. One without a file has ODCT_FROM_PIXELS. */
rig rig_open(void (*reserve)(odct_booking *booking, void *argument), void *argument,
             const odct_image *image, const char *label);

/* Links the parts of a file that has its header and script, and gives it the shortest pieces. */
void rig_link_file(rig_file *file);

/* Reads the header and script, and links them. The test clears the script. */
void rig_read_file(rig_file *file, image_file bytes);

/* Reserves all the file's stages, and puts its scans in place. Without `options` it has no output.
 */
rig rig_open_file(rig_file *file, const odct_options *options, const char *label);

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
