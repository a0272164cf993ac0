/* How many processors a process can keep busy. */
#ifndef ODCT_UTIL_PROCESSORS_H
#define ODCT_UTIL_PROCESSORS_H

#include <stdint.h>

/* The processors that it may run on, but no more than its cgroups' quotas pay for, rounded up.
 * `root` is the folder that holds proc/ and sys/, which is "" except in tests. */
uint32_t odct_count_processors(const char *root);

#endif
