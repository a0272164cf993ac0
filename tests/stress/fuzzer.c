/* libFuzzer's way into the target that $FUZZ_TARGET names. */
#include <stdlib.h>
#include <string.h>

#include "fuzz/targets.h"
#include "tools/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const fuzz_target *find_target(const char *name)
{
    for (const fuzz_target *each = fuzz_targets; name && each->name; each++)
        if (strcmp(each->name, name) == 0)
            return each;
    cli_fail("FUZZ_TARGET names no target");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const fuzz_target *target;
    if (!target)
        target = find_target(getenv("FUZZ_TARGET"));
    target->run(data, size);
    return 0;
}
