/* Whether the process's limits leave room to look for devices.
 *
 * Looking starts every installed driver, and some abort the process if they cannot get a thread or
 * memory: PoCL does. So a search that nobody asked for needs both of these first. */
#ifndef ODCT_CL_ROOM_H
#define ODCT_CL_ROOM_H

#include <stdbool.h>

bool odct_cl_has_memory_and_files(void);

/* It finds out by starting threads, which takes a millisecond or so. */
bool odct_cl_has_threads(void);

#endif
