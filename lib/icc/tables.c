/* Building a profile's tables. Little CMS reduces a transform to curves, a matrix or a grid, and a
 * device link that is made of the transform shows some of those. The rest is sampled. Whatever
 * comes of it is compared with the transform, which guards against other cases and releases. */
#include "icc/tables.h"

#include "icc/header.h"
#include "icc/locks.h"
#include "icc/transform.h"
#include "kernels/srgb.h"
#include "util/numbers.h"

#include <lcms2_plugin.h>
#include <math.h>
#include <stdlib.h>

typedef struct builder {
    cmsContext context;
    const uint8_t *icc;
    size_t size;
    uint32_t colors;
    cmsHTRANSFORM transform;
} builder;

/* Each of these fills zeroed tables, and returns false if the transform is of another kind. */
typedef bool table_filler(const builder *from, void *tables);

/* The stages of a transform, as a device link of this version of ICC can hold them. If it cannot,
 * Little CMS resamples them, which the tiny grid makes cheap. The caller closes `*link`. */
static const cmsPipeline *read_stages(const builder *from, double version, cmsHPROFILE *link)
{
    *link = cmsTransform2DeviceLink(from->transform, version, cmsFLAGS_GRIDPOINTS(2));
    return *link ? cmsReadTag(*link, cmsSigAToB0Tag) : NULL;
}

static cmsToneCurve **curves_of(const cmsStage *stage)
{
    return ((const _cmsStageToneCurvesData *)cmsStageData(stage))->TheCurves;
}

/* Returns false if the number is too large to be part of a sum, or no number. */
static bool to_fixed(double number, int32_t *fixed)
{
    if (!(fabs(number) < ODCT_LINEAR_ONE))
        return false;
    *fixed = (int32_t)floor(number * ODCT_LINEAR_ONE + 0.5);
    return true;
}

static bool copy_matrix(cmsToneCurve **curves, const _cmsStageMatrixData *matrix,
                        const cmsToneCurve *last_curve, odct_matrix_tables *to)
{
    int64_t greatest[3] = {0};
    for (int c = 0; c < 3; c++) {
        for (int level = 0; level < 256; level++) {
            if (!to_fixed(cmsEvalToneCurveFloat(curves[c], (float)(level / 255.0)),
                          &to->linear[c][level]))
                return false;
            greatest[c] = ODCT_MAX(greatest[c], abs(to->linear[c][level]));
        }
    }
    for (int row = 0; row < 3; row++) {
        int64_t reach = ODCT_LINEAR_ONE / 2;
        for (int c = 0; c < 3; c++) {
            if (!to_fixed(matrix->Double[3 * row + c], &to->matrix[row][c]))
                return false;
            reach += abs(to->matrix[row][c]) * greatest[c];
        }
        if (reach > INT32_MAX)
            return false;
    }
    for (int k = 0; k <= ODCT_LINEAR_ONE; k++) {
        const float value = cmsEvalToneCurveFloat(last_curve, (float)k / ODCT_LINEAR_ONE);
        to->levels[k] =
            (uint8_t)odct_word_to_byte((uint32_t)(ODCT_CLAMP(value, 0, 1) * 65535.0 + 0.5));
    }
    return !matrix->Offset;
}

static bool fill_matrix(const builder *from, void *tables)
{
    cmsHPROFILE link;
    const cmsPipeline *stages = read_stages(from, 4.3, &link);
    cmsStage *first, *matrix, *last;
    const bool is_filled =
        stages &&
        cmsPipelineCheckAndRetreiveStages(stages, 3, cmsSigCurveSetElemType, cmsSigMatrixElemType,
                                          cmsSigCurveSetElemType, &first, &matrix, &last) &&
        copy_matrix(curves_of(first), cmsStageData(matrix), curves_of(last)[0], tables);
    if (link)
        cmsCloseProfile(link);
    return is_filled;
}

static bool fill_curves(const builder *from, void *tables)
{
    odct_curve_tables *to = tables;
    uint32_t ramp[256];
    for (uint32_t level = 0; level < 256; level++)
        ramp[level] = level * 0x010101;
    odct_transform_run(from->transform, ramp, ramp, 256);
    for (uint32_t c = 0; c < from->colors; c++)
        for (uint32_t level = 0; level < 256; level++)
            to->colors[c][level] = ramp[level] & (from->colors == 1 ? 0xFFFFFF : 0xFFu << 8 * c);
    return true;
}

static uint32_t position_of(uint32_t word, uint32_t side)
{
    const uint32_t scaled = word * (side - 1);
    return scaled + (scaled + 32767) / 65535;
}

enum { RGB_SAMPLES = 3 * ODCT_RGB_NODES * ODCT_RGB_NODES * ODCT_RGB_NODES };

static bool fill_grid_with_curves(const builder *from, void *tables)
{
    odct_grid_tables *to = tables;
    cmsHPROFILE link;
    const cmsPipeline *stages = read_stages(from, 2.1, &link);
    cmsStage *curves, *last;
    const _cmsStageCLutData *grid =
        stages && cmsPipelineCheckAndRetreiveStages(stages, 2, cmsSigCurveSetElemType,
                                                    cmsSigCLutElemType, &curves, &last)
            ? cmsStageData(last)
            : NULL;
    const bool fits = grid && !grid->HasFloatValues && grid->nEntries == RGB_SAMPLES;
    if (fits)
        memcpy(to->nodes, grid->Tab.T, RGB_SAMPLES * sizeof *to->nodes);
    for (int c = 0; fits && c < 3; c++)
        for (int level = 0; level < 256; level++)
            to->positions[c][level] = position_of(
                cmsEvalToneCurve16(curves_of(curves)[c], (uint16_t)(257 * level)), ODCT_RGB_NODES);
    if (link)
        cmsCloseProfile(link);
    return fits;
}

static bool fill_plain_grid(const builder *from, void *tables)
{
    odct_grid_tables *to = tables;
    cmsHTRANSFORM exact =
        odct_transform_create(from->context, from->icc, from->size, ODCT_TRANSFORM_WORDS);
    if (!exact)
        return false;
    const bool is_rgb = from->colors == 3;
    const uint32_t side = is_rgb ? ODCT_RGB_NODES : ODCT_CMYK_NODES;
    const size_t count = (is_rgb ? RGB_SAMPLES : ODCT_COUNT(to->nodes)) / 3;
    for (size_t node = 0; node < count; node++) {
        uint16_t words[4];
        for (size_t c = from->colors, rest = node; c-- > 0; rest /= side)
            words[c] = (uint16_t)((65535 * (rest % side) + (side - 1) / 2) / (side - 1));
        cmsDoTransform(exact, words, &to->nodes[3 * node], 1);
    }
    cmsDeleteTransform(exact);
    /* Little CMS makes white exactly white. */
    memset(&to->nodes[is_rgb ? 3 * (count - 1) : 0], 0xFF, 3 * sizeof *to->nodes);
    for (uint32_t c = 0; c < 4; c++)
        for (uint32_t level = 0; level < 256; level++)
            to->positions[c][level] = position_of(257 * level, side);
    return true;
}

/* Tries seeded colours. Every second one lies in a corner, where results are clamped or patched. */
static bool matches(const builder *from, const odct_srgb_tables *tables)
{
    enum { ROUNDS = 32, EACH = 512 };
    const uint32_t used = UINT32_MAX >> 8 * (4 - from->colors);
    uint64_t state = 1;
    for (int round = 0; round < ROUNDS; round++) {
        uint32_t pixels[EACH], expected[EACH];
        for (int i = 0; i < EACH; i++) {
            state = state * UINT64_C(6364136223846793005) + 1;
            const uint32_t random = (uint32_t)(state >> 32);
            const uint32_t corner = (random >> 7 & 0x01010101) * 255;
            pixels[i] = (i % 2 ? random : corner ^ (random & 0x0F0F0F0F)) & used;
        }
        odct_transform_run(from->transform, pixels, expected, EACH);
        for (int i = 0; i < EACH; i++)
            if (odct_srgb_color(tables->method, tables->bytes, pixels[i]) != expected[i])
                return false;
    }
    return true;
}

static bool mixes_channels(const odct_srgb_tables *tables)
{
    if (tables->method != ODCT_SRGB_BY_MATRIX)
        return tables->method != ODCT_SRGB_BY_CURVES;
    const odct_matrix_tables *own = tables->bytes;
    for (int row = 0; row < 3; row++)
        if (own->matrix[row][(row + 1) % 3] || own->matrix[row][(row + 2) % 3])
            return true;
    return false;
}

static bool changes_nothing(const odct_srgb_tables *tables, uint32_t colors)
{
    if (mixes_channels(tables))
        return false;
    for (uint32_t level = 0; level < 256; level++)
        if (odct_srgb_color(tables->method, tables->bytes,
                            colors == 1 ? level : level * 0x010101) != level * 0x010101)
            return false;
    return true;
}

/* In the order in which they are tried. Those that Little CMS shows come before those that could
 * pass the comparison by chance. */
static const struct {
    uint32_t colors, method;
    size_t size;
    table_filler *fill;
} candidates[] = {
    {1, ODCT_SRGB_BY_CURVES, sizeof(odct_curve_tables), fill_curves},
    {3, ODCT_SRGB_BY_MATRIX, sizeof(odct_matrix_tables), fill_matrix},
    {3, ODCT_SRGB_BY_RGB_GRID, offsetof(odct_grid_tables, nodes[RGB_SAMPLES]),
     fill_grid_with_curves},
    {3, ODCT_SRGB_BY_CURVES, sizeof(odct_curve_tables), fill_curves},
    {3, ODCT_SRGB_BY_RGB_GRID, offsetof(odct_grid_tables, nodes[RGB_SAMPLES]), fill_plain_grid},
    {4, ODCT_SRGB_BY_CMYK_GRID, sizeof(odct_grid_tables), fill_plain_grid},
};

odct_status odct_build_tables(void *context, const uint8_t *icc, size_t size, void *transform,
                              odct_srgb_tables *tables)
{
    const builder from = {context, icc, size, odct_icc_colors(icc, size), transform};
    *tables = (odct_srgb_tables){0};
    for (size_t i = 0; i < ODCT_COUNT(candidates); i++) {
        if (candidates[i].colors != from.colors)
            continue;
        odct_srgb_tables tried = {candidates[i].method, calloc(1, candidates[i].size),
                                  candidates[i].size, false};
        if (!tried.bytes)
            return ODCT_ERR_MEMORY;
        if (candidates[i].fill(&from, tried.bytes) && matches(&from, &tried)) {
            tried.changes_nothing = changes_nothing(&tried, from.colors);
            *tables = tried;
            return ODCT_OK;
        }
        free(tried.bytes);
    }
    return ODCT_ERR_UNSUPPORTED;
}
