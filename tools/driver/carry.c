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
    const odct_status status = read_metadata(made, data, size, options, error);
    const odct_encoding *found = &made->carried;
    if (options->srgb || asked->format->is_encoded || made->owner->precision > 8 ||
        !found->icc_size || icc_suits_png(found->icc, found->icc_size))
        return status;
    options->srgb = 1;
    return read_metadata(made, data, size, options, error);
}
