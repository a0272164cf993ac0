/* A profile is either carried or applied, so that an output looks like its source. */
#include "carry.h"

#include <stdlib.h>

#include "icc.h"
#include "tools/text.h"

static odct_status read_metadata(product *made, const void *data, size_t size,
                                 const odct_options *options, odct_error *error)
{
    const odct_encoding *asked = &made->owner->asked->encoding;
    free(made->storage);
    made->carried = *asked;
    const odct_status status =
        odct_read_metadata(data, size, options, &made->carried, &made->storage, error);
    /* For pixels as a source, that still says whether to turn them and to keep their profile. */
    made->carried.keep = asked->keep;
    return status;
}

odct_status carry_metadata(product *made, const void *data, size_t size, odct_options *options,
                           odct_error *error)
{
    const task *asked = made->owner->asked;
    const int needs_srgb =
        options->srgb ? 1 : odct_needs_srgb(data, size, options, &asked->encoding);
    if (needs_srgb < 0) {
        cli_refuse(error, "out of host memory");
        return ODCT_ERR_MEMORY;
    }
    options->srgb = needs_srgb;
    odct_status status = read_metadata(made, data, size, options, error);
    const odct_encoding *found = &made->carried;
    const bool is_refused = status >= ODCT_OK && !asked->format->is_encoded && found->icc_size &&
                            !icc_suits_png(found->icc, found->icc_size);
    if (is_refused && made->owner->precision == 8) {
        options->srgb = 1;
        status = read_metadata(made, data, size, options, error);
    } else if (is_refused) {
        cli_refuse(error, "the ICC profile is malformed, so it is ignored");
        status = options->strict ? ODCT_ERR_CORRUPT : ODCT_WARNING;
    }
    if (status == ODCT_WARNING)
        job_warn(made->owner, error->message);
    return status;
}
