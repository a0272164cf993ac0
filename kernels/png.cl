/* The program that writes PNG files. */
#include "kernels/deflate.cl"
#include "kernels/idat.cl"
#include "kernels/paeth.cl"
