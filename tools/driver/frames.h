/* Makes an input of each image in an MJPEG stream or an MPO file, without holding all of it. */
#ifndef CLI_DRIVER_FRAMES_H
#define CLI_DRIVER_FRAMES_H

#include "tools/read.h"

typedef struct frames frames;

/* Takes over an input. No frame may have more than `limit` bytes. */
frames *frames_open(cli_input whole, uint64_t limit);

/* Gives the next frame, or returns false. That of a file is like a member of an archive, and that
 * of a stream comes in `copy`. An input that holds none or fails gives one that says why. */
bool frames_next(frames *from, cli_input *input, cli_file *copy);

/* Accepts NULL. */
void frames_close(frames *from);

#endif
