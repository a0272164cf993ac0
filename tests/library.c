/* Runs every suite on the default device, or on the one that OCTODCT_DEVICE names. */
#include "tests/suites.h"

int main(void)
{
    return run_suites(false);
}
