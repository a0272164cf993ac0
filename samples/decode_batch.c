/* Decodes files as one batch and prints the mean of each one's samples. A bad file gets its own
 * error, and does not disturb the others.
 *
 *     decode-batch FILE... */
#include <octodct.h>

#include "read_file.h"

static void print_result(const char *path, const odct_result *result)
{
    static const char *const routes[] = {
        [ODCT_ROUTE_DEVICE] = "device",
        [ODCT_ROUTE_HYBRID] = "hybrid",
        [ODCT_ROUTE_HOST] = "host",
    };
    if (result->status < 0) {
        printf("%s: error: %s\n", path, result->message);
        return;
    }
    if (result->status == ODCT_WARNING)
        printf("%s: warning: %s\n", path, result->message);

    double sum = 0;
    for (size_t i = 0; i < result->shape.size; i++)
        sum += result->pixels[i];
    printf("%s: %ux%u by the %s route, mean %.4f\n", path, result->shape.width,
           result->shape.height, routes[result->route], sum / (double)result->shape.size);
}

static int decode_all(const odct_request *requests, char **paths, size_t count)
{
    /* Insist on OpenCL. By default, a job too small to repay a GPU's start stays on the host. */
    odct_decoder_params params = ODCT_DECODER_PARAMS_INIT;
    params.route = ODCT_ROUTE_DEVICE;
    odct_decoder *decoder = NULL;
    odct_batch *batch = NULL;
    odct_error error;
    if (odct_decoder_create(&params, &decoder, &error) != ODCT_OK ||
        odct_submit(decoder, requests, count, &batch, &error) != ODCT_OK) {
        fprintf(stderr, "%s\n", error.message);
        odct_decoder_destroy(decoder);
        return EXIT_FAILURE;
    }

    /* The batch is under way. This is the time to read and submit the next one. */
    const odct_status worst = odct_batch_wait(batch);
    for (size_t i = 0; i < count; i++) {
        odct_result result = ODCT_RESULT_INIT;
        odct_batch_result(batch, i, &result);
        print_result(paths[i], &result);
    }

    odct_batch_release(batch); /* The pixels were lent, and go back with it. */
    odct_decoder_destroy(decoder);
    return worst < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        fprintf(stderr, "Usage: decode-batch FILE...\n");
        return EXIT_FAILURE;
    }
    char **paths = argv + 1;
    const size_t count = (size_t)argc - 1;
    odct_request *requests = calloc(count, sizeof *requests);
    if (!requests) {
        perror("decode-batch");
        return EXIT_FAILURE;
    }
    /* A file that cannot be read goes in as an empty one, and fails alone like any other. */
    for (size_t i = 0; i < count; i++) {
        requests[i] = (odct_request)ODCT_REQUEST_INIT;
        requests[i].data = read_file(paths[i], &requests[i].size);
    }

    const int code = decode_all(requests, paths, count);

    for (size_t i = 0; i < count; i++)
        free((void *)requests[i].data);
    free(requests);
    return code;
}
