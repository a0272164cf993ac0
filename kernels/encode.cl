/* The encoder's program. lib/embed.awk puts each file in the place of its first #include. */
#include "kernels/code.cl"
#include "kernels/forward.cl"
#include "kernels/optimize.cl"
#include "kernels/pack.cl"
#include "kernels/search.cl"
#include "kernels/tally.cl"
#include "kernels/tokenize.cl"
