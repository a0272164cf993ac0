/* Writes JSON to standard output, one top-level object a line. One thread at a time may use it.
 *
 * Every `key` is NULL for a top-level object or an element of an array. */
#ifndef CLI_JSON_H
#define CLI_JSON_H

#include <stdbool.h>
#include <stdint.h>

void cli_json_object(const char *key);
void cli_json_end_object(void);
void cli_json_array(const char *key);
void cli_json_end_array(void);

/* NULL gives null. A byte that is not valid UTF-8 becomes U+FFFD. */
void cli_json_string(const char *key, const char *value);
void cli_json_integer(const char *key, uint64_t value);
/* Six significant digits; null if `value` is not finite. */
void cli_json_number(const char *key, double value);
void cli_json_bool(const char *key, bool value);

#endif
