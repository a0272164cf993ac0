/* Parses the values of options. A wrong one ends the process with a message that names the
 * option (`flag`, without its dashes), the value and what is allowed. */
#ifndef CLI_VALUES_H
#define CLI_VALUES_H

#include <stdbool.h>
#include <stdint.h>

/* A decimal number from `min` to `max`. */
uint64_t cli_number(const char *flag, const char *text, uint64_t min, uint64_t max);

/* A positive count of bytes, such as 65536, 512M or 2GiB. */
uint64_t cli_bytes(const char *flag, const char *text);

/* The index of `text`, in any letter case, among `names`, which ends with NULL. */
int cli_choice(const char *flag, const char *text, const char *const *names);

/* A rectangle given as WxH+X+Y, as those four numbers. */
void cli_box(const char *flag, const char *text, uint32_t box[4]);

/* Whether `text` is numbers joined by the characters of `separators` in turn, as "4x3+0+1" is by
 * "x++". Stores one more number than there are separators, and leaves failing to the caller. */
bool cli_split_numbers(const char *text, const char *separators, uint32_t *numbers);

/* Takes white, black, or RRGGBB or RGB in hexadecimal, with or without a # before it. */
void cli_color(const char *flag, const char *text, uint8_t rgb[3]);

#endif
