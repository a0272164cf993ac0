/* Further images, such as gain maps, are small and few. So the thread that plans their file also
 * transforms them, whatever route the main image takes. */
#include "sched/preserving.h"

#include "host/execute.h"
#include "jpeg/carry.h"
#include "jpeg/links.h"
#include "jpeg/segments.h"
#include "sched/ending.h"
#include "sched/limits.h"
#include "util/error.h"
#include "util/numbers.h"

#include <stdlib.h>
#include <string.h>

static odct_status plan_recoding(const odct_header *image, const odct_recoding *recoding,
                                 const odct_settings *settings, odct_plan *plan, odct_error *error)
{
    const odct_rect region = recoding->region;
    const odct_step steps[] = {{ODCT_STEP_TURN, .as.turn = recoding->turn},
                               {ODCT_STEP_CROP, .as.crop = {.x = (int32_t)region.left,
                                                            .y = (int32_t)region.top,
                                                            .width = region.width,
                                                            .height = region.height}}};
    const odct_options options = {.struct_size = sizeof options,
                                  .format = recoding->gray ? ODCT_FORMAT_GRAY_COEFFICIENTS
                                                           : ODCT_FORMAT_COEFFICIENTS,
                                  .steps = steps,
                                  .step_count = ODCT_COUNT(steps),
                                  .trim = 1};
    uint16_t quantizers[ODCT_MAX_COMPONENTS][64];
    odct_status status = odct_plan_make(odct_file_subject(image), &options, plan, error);
    if (status == ODCT_OK)
        status = odct_header_quantizers(image, quantizers, error);
    if (status != ODCT_OK)
        return status;
    odct_block_plan_set_quantizers(plan->blocks, (const uint16_t *)quantizers);
    return odct_plan_encode(plan, settings, error);
}

/* A file can list thousands of further images, so the limit on pixels holds for their sum. */
typedef struct allowance {
    const odct_decoder_params *limits;
    uint64_t pixels; /* Those of the images so far. */
} allowance;

static odct_status recode(void *context, const odct_header *image, const odct_recoding *recoding,
                          uint8_t **bytes, size_t *size, odct_error *error)
{
    static const odct_settings settings = {.encoding.optimize = 1};
    odct_file file = {0};
    odct_output output = {.file = &file};
    allowance *used = context;
    used->pixels += (uint64_t)image->frame.width * image->frame.height;
    odct_status status = odct_check_pixels(used->pixels, used->limits, error);
    if (status == ODCT_OK)
        status = odct_check_scans(image, 0, used->limits, error);
    if (status == ODCT_OK)
        status = plan_recoding(image, recoding, &settings, &output.plan, error);
    if (status == ODCT_OK)
        status =
            odct_host_execute(&(odct_host_job){.header = image, .strict = true}, &output, error);
    odct_plan_clear(&output.plan);
    *bytes = file.bytes;
    *size = file.size;
    return status;
}

static odct_change change_of(const odct_entry *entry)
{
    const odct_header *header = &entry->job->header;
    const odct_plan *plan = &entry->output.plan;
    odct_change change = odct_change_of(&header->frame, &plan->shape, &plan->geometry);
    change.is_recolored = plan->blocks->frame.components < header->frame.components;
    change.old_orientation = header->exif.orientation;
    memcpy(change.matrix, plan->geometry.matrix, sizeof change.matrix);
    bool has_crop = entry->options->crop_width || entry->options->window_width;
    for (size_t i = 0; i < entry->options->step_count; i++)
        has_crop |= entry->options->steps[i].kind == ODCT_STEP_CROP;
    change.is_cut = has_crop && change.is_cropped;
    return change;
}

/* Writes the segments that the source cannot give, if there are any: the caller's metadata, a
 * profile for colours that only EXIF states when that goes, and a container's colour space. */
static bool write_given(const odct_entry *entry, odct_change change, odct_preserving *asked,
                        odct_buffer *to)
{
    const odct_header *header = &entry->job->header;
    odct_settings settings = *entry->settings;
    odct_encoding *encoding = &settings.encoding;
    const bool needs_profile = !header->has_icc && !(asked->keep & ODCT_KEEP_EXIF);
    encoding->keep = asked->keep & (ODCT_KEEP_DENSITY | (needs_profile ? ODCT_KEEP_ICC : 0));
    asked->given = odct_given_kinds(encoding);
    if (!asked->given && !header->container && !(encoding->keep & ODCT_KEEP_ICC))
        return true;

    change.orientation = 1; /* The source's own segments state it. */
    void *memory;
    if (!odct_carry_metadata(header, &change, encoding, &memory))
        return false;
    odct_frame frame = entry->output.plan.blocks->frame;
    odct_settings_apply(&settings, &frame);
    if ((asked->given || header->container || encoding->icc_size) &&
        odct_buffer_extend(to, odct_write_metadata(&settings, &frame, NULL)))
        odct_write_metadata(&settings, &frame, to->data);
    asked->first = (odct_bytes){to->data, to->size};
    free(memory);
    return !to->has_failed;
}

odct_status odct_entry_preserve(odct_entry *entry, odct_error *error)
{
    const odct_job *job = entry->job;
    const uint64_t keep = entry->settings->encoding.keep;
    if (keep & ODCT_KEEP_TRAILER && !(keep & ODCT_KEEP_XMP))
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "to keep the trailer, keep the XMP too, which describes it");
    const odct_change change = change_of(entry);
    allowance used = {.limits = &job->decoder->params};
    odct_preserving asked = {
        .keep = keep ? keep : ODCT_KEEP_ALL, .recode = recode, .context = &used};
    odct_buffer given = {0};
    entry->preserved = calloc(1, sizeof *entry->preserved);
    const odct_status status =
        entry->preserved && write_given(entry, change, &asked, &given)
            ? odct_preserve(&job->header, &change, &asked, entry->preserved, error)
            : ODCT_NO_MEMORY(error);
    free(given.data);
    if (status != ODCT_OK)
        return status;
    odct_settings *own = odct_settings_copy(entry->settings);
    if (!own)
        return ODCT_NO_MEMORY(error);
    own->segments = &entry->preserved->segments;
    entry->settings = entry->carrying_settings = own;
    return ODCT_OK;
}

bool odct_entry_append_trailer(odct_entry *entry)
{
    const odct_preserved *preserved = entry->preserved;
    odct_file *file = &entry->file;
    const size_t image_size = file->size, size = image_size + preserved->trailer.size;
    if (size > image_size) {
        uint8_t *whole = malloc(size);
        if (!whole)
            return false;
        memcpy(whole, file->bytes, image_size);
        memcpy(whole + image_size, preserved->trailer.data, preserved->trailer.size);
        odct_file_clear(file);
        *file = (odct_file){.bytes = whole, .size = size};
    }
    odct_links_write(&preserved->links, file->bytes, image_size);
    return true;
}
