/* The program of the steps other than crops, turns, wide lookups and the usual resizes. It is built
 * with ODCT_DOUBLES if the device has double precision. lib/embed.awk puts each file in the place
 * of its first #include. */
#include "kernels/affine.cl"
#include "kernels/blur.cl"
#include "kernels/gather.cl"
#include "kernels/opencv.cl"
#include "kernels/pointwise.cl"
#include "kernels/sharpen.cl"
