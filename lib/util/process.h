/* Telling a forked child from its parent. */
#ifndef ODCT_UTIL_PROCESS_H
#define ODCT_UTIL_PROCESS_H

#include <sys/types.h>

/* getpid() without the system call, which in a sandbox can take longer than an image does. */
pid_t odct_process_id(void);

#endif
