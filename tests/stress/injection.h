/* Makes the library's calls fail. The linker's --wrap sends them to inject_opencl.c and
 * inject_memory.c, which also count what is held. */
#ifndef STRESS_INJECTION_H
#define STRESS_INJECTION_H

#include <stdbool.h>
#include <stdint.h>

typedef enum fault_kind { FAULT_OPENCL, FAULT_MEMORY } fault_kind;

typedef struct fault {
    fault_kind kind;
    long nth;     /* The call of that kind that fails, from 1. 0: none. */
    bool lasting; /* All later ones fail too, as when a device is lost. */
} fault;

/* From here on calls are counted, and allocations are tracked. */
void fault_arm(fault plan);

/* Returns the name of the first call that was made to fail, or NULL if none was. */
const char *fault_disarm(void);

/* For the wrappers. */
bool fault_is_armed(void);
bool fault_strikes(fault_kind kind, const char *call);

/* Blocks that were allocated while a fault was armed, and have not been freed. */
long live_allocations(void);

/* References to OpenCL objects, and mappings. */
long live_opencl_objects(void);

typedef struct buffer_bytes {
    uint64_t device, pinned;
} buffer_bytes;

/* In the buffers that exist, and the most that there has been of each kind. */
buffer_bytes live_buffer_bytes(void);
buffer_bytes peak_buffer_bytes(void);

/* From here on `observer` is told of each OpenCL call, on the thread that makes it. NULL: none. */
void observe_opencl(void (*observer)(const char *call));

/* While this is on, one context stands for all and each program is built once, which makes a
 * decoder start in about a millisecond. Switching it off releases them. */
void reuse_context_and_program(bool on);

/* If not NULL, it is compiled in place of the library's kernels. */
extern const char *substitute_source;

#endif
