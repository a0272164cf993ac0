/* The fuzz target for a list of steps, which is planned and run on the host. Its input is a byte
 * for the source, one for the format, and then the steps as they lie in memory. */
#include "targets.h"

#include <stdlib.h>
#include <string.h>

#include "tools/diagnostics/support.h"
#include "util/numbers.h"

enum { HEAD_SIZE = 2, MAX_STEPS = 8, MAX_SIDE = 24, SOURCE_COUNT = 8, MAX_TABLE = 1 << 16 };

static image_file source(uint8_t number)
{
    static image_file files[SOURCE_COUNT];
    image_file *file = &files[number % SOURCE_COUNT];
    if (!file->data) {
        const image_spec spec = random_spec(number % SOURCE_COUNT, MAX_SIDE);
        *file = need_jpeg(&spec);
    }
    return *file;
}

void fuzz_steps(const uint8_t *data, size_t size)
{
    static const uint32_t table[4 * MAX_TABLE];
    if (size < HEAD_SIZE)
        return;
    odct_step steps[MAX_STEPS];
    const size_t count = ODCT_MIN((size - HEAD_SIZE) / sizeof *steps, MAX_STEPS);
    memcpy(steps, data + HEAD_SIZE, count * sizeof *steps);
    for (odct_step *step = steps; step < steps + count; step++) {
        if (step->kind == ODCT_STEP_LOOKUP) {
            step->as.lookup.table = table;
            step->as.lookup.length %= MAX_TABLE + 1;
        }
    }
    const odct_options options = {.struct_size = sizeof options,
                                  .format = (odct_format)(data[1] % 32),
                                  .steps = steps,
                                  .step_count = count};
    const image_file file = source(data[0]);
    const odct_request request = {
        .struct_size = sizeof request, .data = file.data, .size = file.size, .options = &options};
    odct_info info = ODCT_INFO_INIT;
    odct_result result = ODCT_RESULT_INIT;
    const odct_status foreseen = odct_probe(file.data, file.size, &options, &info, NULL);
    const odct_status status = odct_decode(fuzz_decoder(), &request, &result);
    assert(status == foreseen || status == ODCT_ERR_LIMIT);
    assert(status == ODCT_OK ? result.size == info.shape.size : *result.message);
    free(result.pixels);
}

static odct_resize_step draw_resize(rng *random)
{
    static const odct_resize_step resizes[] = {
        {.mode = ODCT_RESIZE_EXACT, .width = 5, .height = 31},
        {.mode = ODCT_RESIZE_EXACT, .width = 9, .height = 3, .filter = ODCT_FILTER_NEAREST},
        {.mode = ODCT_RESIZE_THUMBNAIL, .width = 1, .height = 1, .filter = ODCT_FILTER_LANCZOS},
        {.mode = ODCT_RESIZE_SHORTER, .shorter_side = 7, .like = ODCT_RESIZE_LIKE_TORCH},
        {ODCT_RESIZE_EXACT, 3, 2, .filter = ODCT_FILTER_AREA, .like = ODCT_RESIZE_LIKE_OPENCV},
        {ODCT_RESIZE_EXACT, 30, 2, .filter = ODCT_FILTER_BILINEAR,
         .like = ODCT_RESIZE_LIKE_OPENCV}};
    return resizes[rng_next(random) % ODCT_COUNT(resizes)];
}

static odct_step step_of(odct_step_kind kind, rng *random)
{
    switch (kind) {
    case ODCT_STEP_CROP:
        return (odct_step){kind, .as.crop = {.x = -1,
                                             .width = 9,
                                             .height = 7,
                                             .pad = 1,
                                             .pad_mode = (odct_pad_mode)(rng_next(random) % 4)}};
    case ODCT_STEP_RESIZE:
        return (odct_step){kind, .as.resize = draw_resize(random)};
    case ODCT_STEP_TURN:
        return (odct_step){kind, .as.turn = ODCT_TURN_90};
    case ODCT_STEP_LOOKUP:
        return (odct_step){kind, .as.lookup = {.bits = 32}};
    case ODCT_STEP_AFFINE:
        return (odct_step){kind, .as.affine = {.matrix = {0.9, 0.3, 1, -0.3, 0.9, 2}}};
    case ODCT_STEP_ERASE:
        return (odct_step){kind, .as.erase = {.width = 1, .height = 1}};
    case ODCT_STEP_HUE:
        return (odct_step){kind, .as.amount = 0.25};
    default:
        return (odct_step){kind, .as.amount =
                                     kind >= ODCT_STEP_POSTERIZE && kind <= ODCT_STEP_BLUR ? 2 : 0};
    }
}

void write_steps_seed(FILE *stream, uint64_t seed)
{
    rng random = {seed};
    fwrite((uint8_t[HEAD_SIZE]){(uint8_t)seed, ODCT_FORMAT_RGB}, 1, HEAD_SIZE, stream);
    for (uint64_t kind = seed, left = 1 + seed % 4; left > 0; kind = rng_next(&random), left--) {
        /* Crops and resizes have the most cases. */
        const uint64_t kinds =
            kind != seed && rng_one_in(&random, 2) ? ODCT_STEP_RESIZE : ODCT_STEP_SRGB;
        const odct_step step = step_of((odct_step_kind)(1 + kind % kinds), &random);
        fwrite(&step, sizeof step, 1, stream);
    }
}
