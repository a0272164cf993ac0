/* libFuzzer's entry point. */
#ifndef STRESS_FUZZ_H
#define STRESS_FUZZ_H

#include <stddef.h>
#include <stdint.h>

/* `data` is a JPEG file, whose last bytes also choose options. Aborts if a promise is broken. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
