/* The diagnostics over a library that goes wrong on purpose, to show that they notice.
 *
 *     faulty-diagnostics FAULT SUBCOMMAND [ARGUMENT...]
 *
 * The subcommands are compiled again for this program, with the calls below renamed. */
#undef odct_decoder_create
#undef odct_decoder_notice
#undef odct_submit
#undef odct_submit_with
#undef odct_batch_result
#undef odct_decode

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"
#include "tools/diagnostics/commands.h"
#include "tools/text.h"
#include "tools/values.h"

odct_status faulty_decoder_create(const odct_decoder_params *params, odct_decoder **decoder,
                                  odct_error *error);
const char *faulty_decoder_notice(odct_decoder *decoder);
odct_status faulty_submit(odct_decoder *decoder, const odct_request *requests, size_t count,
                          odct_batch **batch, odct_error *error);
odct_status faulty_submit_with(odct_decoder *decoder, const odct_request *requests, size_t count,
                               const odct_batch_params *params, odct_batch **batch,
                               odct_error *error);
odct_status faulty_batch_result(odct_batch *batch, size_t index, odct_result *result);
odct_status faulty_decode(odct_decoder *decoder, const odct_request *request, odct_result *result);

static enum {
    LAST_SAMPLE,    /* An image or file in host memory has one wrong bit, at its very end. */
    FALSE_WARNING,  /* Every image has a warning. */
    FALLBACK,       /* Every image is right, but comes from the host route. */
    MIRRORED,       /* The last image of a batch is mirrored, wherever it goes. */
    MIRRORED_TUNED, /* Likewise, but only under another tuning than the first batch had. */
    NO_START,       /* The device cannot start. */
    GIVEN_UP,       /* The decoder says that it has left a failed device. */
} fault;

static const char *const fault_names[] = {
    "last-sample",    "false-warning", "fallback", "mirrored",
    "mirrored-tuned", "no-start",      "given-up", NULL,
};

odct_status faulty_decoder_create(const odct_decoder_params *params, odct_decoder **decoder,
                                  odct_error *error)
{
    if (fault != NO_START)
        return odct_decoder_create(params, decoder, error);
    snprintf(error->message, sizeof error->message, "the kernels do not build");
    return ODCT_ERR_DEVICE;
}

const char *faulty_decoder_notice(odct_decoder *decoder)
{
    return fault == GIVEN_UP ? "the device was lost" : odct_decoder_notice(decoder);
}

static int tuning_has_changed(odct_decoder *decoder)
{
    static odct_tuning first;
    const odct_tuning now = odct_decoder_tuning(decoder);
    if (first.value[0] == 0)
        first = now;
    return memcmp(&first, &now, sizeof now) != 0;
}

odct_status faulty_submit(odct_decoder *decoder, const odct_request *requests, size_t count,
                          odct_batch **batch, odct_error *error)
{
    return faulty_submit_with(decoder, requests, count, NULL, batch, error);
}

odct_status faulty_submit_with(odct_decoder *decoder, const odct_request *requests, size_t count,
                               const odct_batch_params *params, odct_batch **batch,
                               odct_error *error)
{
    odct_request *changed = cli_need(calloc(count, sizeof *changed));
    memcpy(changed, requests, count * sizeof *changed);
    const odct_options *given = requests[count - 1].options;
    odct_options options = given ? *given : (odct_options)ODCT_OPTIONS_INIT;
    if (fault == MIRRORED || (fault == MIRRORED_TUNED && tuning_has_changed(decoder)))
        options.mirror = !options.mirror;
    changed[count - 1].options = &options;
    const odct_status status = odct_submit_with(decoder, changed, count, params, batch, error);
    free(changed);
    return status;
}

static odct_status spoil(odct_result *result)
{
    if (result->status < 0)
        return result->status;
    if (fault == LAST_SAMPLE && result->pixels)
        result->pixels[result->size - 1] ^= 1;
    if (fault == FALSE_WARNING)
        result->status = ODCT_WARNING;
    if (fault == FALLBACK)
        result->route = ODCT_ROUTE_HOST;
    return result->status;
}

odct_status faulty_batch_result(odct_batch *batch, size_t index, odct_result *result)
{
    odct_batch_result(batch, index, result);
    return spoil(result);
}

/* The checks that call this one compare with the host route, which therefore stays right. */
odct_status faulty_decode(odct_decoder *decoder, const odct_request *request, odct_result *result)
{
    const odct_status status = odct_decode(decoder, request, result);
    return result->route == ODCT_ROUTE_HOST ? status : spoil(result);
}

int main(int argc, char **argv)
{
    static const char *const names[] = {"verify", "bench", "selftest", "tune", NULL};
    static int (*const mains[])(int, char **) = {verify_main, bench_main, selftest_main, tune_main};
    if (argc < 3)
        cli_fail("usage: faulty-diagnostics FAULT SUBCOMMAND [ARGUMENT...]");
    fault = (unsigned)cli_choice("fault", argv[1], fault_names);
    return mains[cli_choice("subcommand", argv[2], names)](argc - 2, argv + 2);
}
