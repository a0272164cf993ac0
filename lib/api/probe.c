/* The exported calls that look at a file without decoding it. */
#include "icc/make.h"
#include "jpeg/carry.h"
#include "plan/srgb.h"
#include "util/error.h"
#include "util/numbers.h"
#include "util/sized.h"

/* A file's header, and the plan that the options give for it. */
typedef struct survey {
    odct_options options;
    odct_parsed_container container;
    odct_header header;
    odct_plan plan;
    bool has_header; /* The header is sound, even if the options do not suit it. */
} survey;

/* Returns what decoding would report for this header. */
static odct_status survey_file(odct_bytes file, const odct_options *theirs, survey *found,
                               odct_error *error)
{
    odct_options *options = &found->options;
    odct_header *header = &found->header;
    found->has_header = false;
    odct_status status = odct_sized_read(options, sizeof *options, theirs, "odct_options", error);
    if (status == ODCT_OK && options->container)
        status = odct_container_read(options->container, &found->container, error);
    if (status != ODCT_OK)
        return status;
    status = odct_header_read(file, options->container ? &found->container : NULL, options->strict,
                              header, error);
    if (status < ODCT_OK)
        return status;

    const odct_status made =
        odct_plan_make(odct_file_subject(header), options, &found->plan, error);
    odct_plan_clear(&found->plan);
    const odct_status checked = odct_header_check_tables(header, made == ODCT_OK ? error : NULL);
    found->has_header = checked == ODCT_OK;
    if (made != ODCT_OK)
        return made;
    if (found->has_header && status == ODCT_OK && found->plan.warning)
        return ODCT_FAIL(error, ODCT_WARNING, "%s", found->plan.warning);
    return found->has_header ? status : checked;
}

odct_status odct_probe(const void *data, size_t size, const odct_options *options, odct_info *info,
                       odct_error *error)
{
    if (!odct_sized_valid(info) || (size && !data))
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "give the file's data, and an `info` initialised with ODCT_INFO_INIT");
    survey found;
    const odct_status status = survey_file((odct_bytes){data, size}, options, &found, error);
    if (!found.has_header)
        return status;
    odct_info ours = odct_header_info(&found.header);
    ours.shape = found.plan.shape;
    ours.geometry = found.plan.geometry;
    odct_sized_write(info, &ours, sizeof ours);
    return status;
}

/* What `info` leaves zero is that of a usual colour photo. */
static odct_status frame_of(const odct_info *info, odct_frame *frame, odct_error *error)
{
    *frame = (odct_frame){.width = info->width,
                          .height = info->height,
                          .precision = info->precision ? info->precision : 8,
                          .components = info->components ? info->components : 3,
                          .colorspace = info->components ? info->colorspace : ODCT_COLORSPACE_YCBCR,
                          .process = info->process};
    if (frame->components > ODCT_MAX_COMPONENTS || frame->precision > 16 ||
        info->orientation > ODCT_TURN_270 || info->width - 1 >= UINT16_MAX ||
        info->height - 1 >= UINT16_MAX)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "no JPEG file has this `info`");
    for (uint32_t c = 0; c < frame->components; c++)
        frame->component[c] = (odct_component){.h = ODCT_CLAMP(info->h_sampling[c], 1, 4),
                                               .v = ODCT_CLAMP(info->v_sampling[c], 1, 4)};
    odct_frame_measure(frame);
    return ODCT_OK;
}

odct_status odct_measure(const odct_options *options, odct_info *info, odct_error *error)
{
    if (!odct_sized_valid(info))
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "give an `info` initialised with ODCT_INFO_INIT");
    odct_info ours;
    odct_options own;
    odct_frame frame;
    odct_plan plan = {0};
    odct_status status = odct_sized_read(&ours, sizeof ours, info, "odct_info", error);
    if (status != ODCT_OK)
        return status;
    status = odct_sized_read(&own, sizeof own, options, "odct_options", error);
    if (status == ODCT_OK)
        status = frame_of(&ours, &frame, error);
    if (status == ODCT_OK)
        status = odct_plan_make(
            (odct_subject){.frame = &frame, .orientation = ODCT_MAX(ours.orientation, 1)}, &own,
            &plan, error);
    odct_plan_clear(&plan);
    ours.shape = plan.shape;
    ours.geometry = plan.geometry;
    odct_sized_write(info, &ours, sizeof ours);
    return status;
}

int odct_next_image(const void *data, size_t size, size_t *start, size_t *length)
{
    if (!data || !start || !length || *start > size || *length > size - *start)
        return 0;
    const uint8_t *bytes = data;
    const size_t from = *start + *length;
    const odct_bytes image = odct_find_image((odct_bytes){bytes + from, size - from});
    if (!image.size)
        return 0;
    *start = (size_t)(image.data - bytes);
    *length = image.size;
    return 1;
}

static odct_status choose_icc_fate(const survey *found, const odct_encoding *encoding,
                                   odct_icc_fate *fate, odct_error *error)
{
    odct_subject subject = odct_file_subject(&found->header);
    subject.encoding = encoding;
    return odct_choose_icc_fate(subject, found->plan.shape.format, fate, error);
}

odct_status odct_read_metadata(const void *data, size_t size, const odct_options *options,
                               odct_encoding *encoding, void **memory, odct_error *error)
{
    if (!odct_sized_valid(encoding) || !memory)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "give `memory`, and an `encoding` initialised with ODCT_ENCODING_INIT");
    *memory = NULL;
    odct_encoding filled;
    survey found;
    odct_status status = odct_sized_read(&filled, sizeof filled, encoding, "odct_encoding", error);
    if (status != ODCT_OK)
        return status;
    status = survey_file((odct_bytes){data, data ? size : 0}, options, &found, error);
    if (status < ODCT_OK)
        return status;
    const odct_change change =
        odct_change_of(&found.header.frame, &found.plan.shape, &found.plan.geometry);
    odct_icc_fate fate;
    if (choose_icc_fate(&found, &filled, &fate, error) != ODCT_OK)
        return ODCT_ERR_MEMORY;
    if (fate.warning && found.options.strict)
        return ODCT_FAIL(error, ODCT_ERR_CORRUPT, "%s", fate.warning);
    if (fate.warning && status == ODCT_OK)
        status = ODCT_FAIL(error, ODCT_WARNING, "%s", fate.warning);
    if (!odct_carry_metadata(&found.header, &change, &filled, memory))
        return ODCT_NO_MEMORY(error);
    odct_sized_write(encoding, &filled, sizeof filled);
    return status;
}

int odct_needs_srgb(const void *data, size_t size, const odct_options *options,
                    const odct_encoding *encoding)
{
    odct_encoding own;
    survey found;
    if (odct_sized_read(&own, sizeof own, encoding, "odct_encoding", NULL) != ODCT_OK)
        return 0;
    odct_status status = survey_file((odct_bytes){data, data ? size : 0}, options, &found, NULL);
    odct_icc_fate fate = {0};
    if (status >= ODCT_OK)
        status = choose_icc_fate(&found, &own, &fate, NULL);
    return status == ODCT_ERR_MEMORY ? ODCT_ERR_MEMORY : fate.is_applied;
}

odct_status odct_make_icc(const odct_colorimetry *space, void **icc, size_t *size,
                          odct_error *error)
{
    if (!icc || !size)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "give `icc` and `size` for the profile");
    *icc = NULL;
    odct_colorimetry own;
    const odct_status status = odct_sized_read(&own, sizeof own, space, "odct_colorimetry", error);
    if (status == ODCT_OK && own.reserved)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "odct_colorimetry sets a field that needs a newer version of octodct");
    return status == ODCT_OK ? odct_icc_make(&own, own.gray ? "Gray" : "RGB", icc, size, error)
                             : status;
}

size_t odct_read_icc(const void *data, size_t size, void *profile, size_t capacity)
{
    return odct_icc_join((odct_bytes){data, data ? size : 0}, profile, capacity);
}
