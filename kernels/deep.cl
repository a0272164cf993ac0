/* What 12-bit and lossless files need beside the decoder's program. lib/embed.awk puts each file in
 * the place of its first #include. */
#define ODCT_DEEP
#include "kernels/deep_color.cl"
#include "kernels/deep_idct.cl"
#include "kernels/differences.cl"
#include "kernels/prediction.cl"
#include "kernels/synchronize.cl"
