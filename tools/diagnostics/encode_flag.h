/* The --encode option of the diagnostics. */
#ifndef ODCT_DIAGNOSTICS_ENCODE_FLAG_H
#define ODCT_DIAGNOSTICS_ENCODE_FLAG_H

#include "tools/options.h"

/* The option, which stores its value in `text`. */
cli_flag encode_flag(const char **text);

/* Returns the encoding, from malloc(), or NULL if `text` is. Ends the process if it is wrong. */
odct_encoding *parse_encode_flag(const char *text);

#endif
