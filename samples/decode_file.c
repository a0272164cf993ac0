/* Decodes one JPEG file to a PPM file.
 *
 *     decode-file IN.jpg OUT.ppm */
#include <octodct.h>

#include "read_file.h"

static int write_ppm(const char *path, const odct_result *image)
{
    FILE *file = fopen(path, "wb");
    if (file) {
        fprintf(file, "P6\n%u %u\n255\n", image->shape.width, image->shape.height);
        fwrite(image->pixels, 1, image->shape.size, file);
        const int failed = ferror(file);
        if (fclose(file) == 0 && !failed)
            return EXIT_SUCCESS;
    }
    perror(path);
    return EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fprintf(stderr, "Usage: decode-file IN.jpg OUT.ppm\n");
        return EXIT_FAILURE;
    }
    size_t size;
    void *data = read_file(argv[1], &size);
    if (!data)
        return EXIT_FAILURE;

    /* A real program keeps one decoder for all its images. */
    odct_decoder *decoder;
    odct_error error;
    if (odct_decoder_create(NULL, &decoder, &error) != ODCT_OK) {
        fprintf(stderr, "%s\n", error.message);
        free(data);
        return EXIT_FAILURE;
    }

    /* With no options and no destination, the result is RGB in memory from malloc(). */
    odct_request request = ODCT_REQUEST_INIT;
    request.data = data;
    request.size = size;
    odct_result result = ODCT_RESULT_INIT;
    if (odct_decode(decoder, &request, &result) != ODCT_OK)
        fprintf(stderr, "%s: %s\n", argv[1], result.message);

    /* Failures are negative. A damaged file can give a warning and still have its pixels. */
    const int code = result.status < 0 ? EXIT_FAILURE : write_ppm(argv[2], &result);

    free(result.pixels);
    odct_decoder_destroy(decoder);
    free(data);
    return code;
}
