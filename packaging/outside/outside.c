/* A program from outside the project, in both C99 and C++11. It decodes a small file from standard
 * input by the device route, and writes a grey PGM file to standard output. */
#include <octodct.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(void)
{
    static unsigned char file[1 << 20];
    odct_decoder_params params = ODCT_DECODER_PARAMS_INIT;
    params.route = ODCT_ROUTE_DEVICE;
    odct_decoder *decoder;
    odct_error error;
    if (odct_decoder_create(&params, &decoder, &error) != ODCT_OK) {
        fprintf(stderr, "%s\n", error.message);
        return EXIT_FAILURE;
    }

    /* Built against an older header, whose options are shorter, this shows any read past them. */
    struct {
        odct_options options;
        unsigned char beyond[256];
    } guarded = {ODCT_OPTIONS_INIT, {0}};
    memset(guarded.beyond, 0xff, sizeof guarded.beyond);
    guarded.options.format = ODCT_FORMAT_GRAY;

    odct_request request = ODCT_REQUEST_INIT;
    request.data = file;
    request.size = fread(file, 1, sizeof file, stdin);
    request.options = &guarded.options;
    odct_result result = ODCT_RESULT_INIT;
    const int good =
        odct_decode(decoder, &request, &result) == ODCT_OK && result.route == ODCT_ROUTE_DEVICE;
    if (good) {
        printf("P5\n%u %u\n255\n", result.shape.width, result.shape.height);
        fwrite(result.pixels, 1, result.shape.size, stdout);
    } else {
        fprintf(stderr, "not decoded on the device: %s %s\n", result.message, result.reason);
    }
    free(result.pixels);
    odct_decoder_destroy(decoder);
    return good ? EXIT_SUCCESS : EXIT_FAILURE;
}
