/* Photos with a colour profile. */
#include "tests/support/profiled.h"

#include "tests/support/craft.h"

image_file photo_for(profile_kind kind)
{
    const odct_format format = profile_format(kind);
    const image_spec spec = {.width = 67,
                             .height = 45,
                             .colorspace = format == ODCT_FORMAT_GRAY   ? ODCT_COLORSPACE_GRAY
                                           : format == ODCT_FORMAT_CMYK ? ODCT_COLORSPACE_YCCK
                                                                        : ODCT_COLORSPACE_YCBCR,
                             .quality = 90};
    return make_jpeg(&spec);
}

void insert_profile(image_file *file, image_file profile)
{
    static const char label[14] = "ICC_PROFILE\0\1\1";
    uint8_t *body = filled_memory(sizeof label + profile.size);
    memcpy(body, label, sizeof label);
    memcpy(body + sizeof label, profile.data, profile.size);
    insert_segment(file, MARKER_APP0 + 2, body, sizeof label + profile.size);
    free(body);
}

odct_result run_on_host(image_file file, const odct_options *options, const odct_encoding *encoding,
                        odct_status status)
{
    odct_request request = request_for(file, options);
    request.encoding = encoding;
    odct_result result = ODCT_RESULT_INIT;
    odct_decode(shared_decoder(WAY_HOST), &request, &result);
    ck_assert_msg(result.status == status, "status %d: %s", result.status, result.message);
    return result;
}

uint8_t *expected_srgb(image_file file, odct_options options, profile_kind kind)
{
    options.format = profile_format(kind);
    options.srgb = 0;
    const odct_result plain = run_on_host(file, &options, NULL, ODCT_OK);
    const image_file profile = generate_profile(kind);
    uint8_t *rgb =
        reference_srgb(profile, plain.pixels, (size_t)plain.shape.width * plain.shape.height);
    free(profile.data);
    free(plain.pixels);
    return rgb;
}
