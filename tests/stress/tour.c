/* A tour of every kernel and its main branches, short enough for a simulator. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"
#include "launches.h"
#include "runner.h"
#include "tools/diagnostics/encode_case.h"
#include "tools/diagnostics/selftest_png.h"
#include "tools/diagnostics/selftest_srgb.h"
#include "tools/diagnostics/selftest_steps.h"
#include "tools/diagnostics/selftest_transform.h"
#include "tools/diagnostics/support.h"
#include "trial.h"

enum { QUICK_MUTANTS = 40, MAX_SIDE = 24 };

/* Oclgrind cannot run two queues at once, so there is one thread. */
static odct_decoder *single_decoder(odct_route route, odct_idct_mode idct)
{
    odct_decoder_params params = ODCT_DECODER_PARAMS_INIT;
    params.route = route;
    params.idct = idct;
    params.threads = 1;
    return need_decoder(&params);
}

/* Requires an exact result, and returns its route. Takes over the sample. */
static odct_route visit(odct_decoder *decoder, sample one, destination to)
{
    trial run = trial_create(1);
    run.attempts[0] = (attempt){.sample = &one, .to = to, .padding = one.spec.seed % 2};
    trial_prepare(&run, need_queue(decoder));
    need_cl(clFinish(need_queue(decoder)), "clFinish");
    trial_submit(&run, decoder);
    trial_require(&run);
    const odct_route route = run.attempts[0].result.route;
    trial_clear(&run);
    sample_clear(&one);
    return route;
}

static void visit_options(odct_route route, odct_idct_mode idct, image_coding coding)
{
    odct_decoder *decoder = single_decoder(route, idct);
    for (odct_format format = ODCT_FORMAT_RGB; format < ODCT_FORMAT_AUTO; format++) {
        const uint32_t turn = (uint32_t)format;
        image_spec spec = photo_spec(turn, 21 + turn, 19);
        spec.coding = coding;
        spec.colorspace = format == ODCT_FORMAT_CMYK ? ODCT_COLORSPACE_YCCK : spec.colorspace;
        spec.h_sampling[0] = (uint8_t)(2 - turn % 2);
        spec.v_sampling[0] = (uint8_t)(2 - turn / 2 % 2);
        spec.restart_interval = turn % 3;
        spec.orientation = 8 - turn;

        odct_options options = ODCT_OPTIONS_INIT;
        options.format = format;
        options.orient = format != ODCT_FORMAT_YCBCR_PLANES;
        options.scale_num = turn % 4 == 3 ? turn + 2 : 8;
        options.scale_denom = 8;
        options.resize = turn % 3 == 2 ? ODCT_RESIZE_EXACT : ODCT_RESIZE_NONE;
        options.width = options.resize ? 13 : 0;
        options.height = options.resize ? 29 : 0;
        REQUIRE(visit(decoder, sample_of(spec, &options), (destination)(turn % 3)) == route,
                "%s left the %s route", describe_spec(&spec).text, route_text(route));
    }
    odct_decoder_destroy(decoder);
}

/* Whether the first decoder takes the device route, to the bytes that the second gives. */
static bool device_equals_host(odct_decoder *const decoders[2], const sample *one,
                               const odct_options *options)
{
    odct_request request = request_for(one);
    request.options = options;
    odct_result ours = ODCT_RESULT_INIT, hosts = ODCT_RESULT_INIT;
    const bool is_equal = odct_decode(decoders[0], &request, &ours) == ODCT_OK &&
                          odct_decode(decoders[1], &request, &hosts) == ODCT_OK &&
                          ours.route == ODCT_ROUTE_DEVICE &&
                          !memcmp(ours.pixels, hosts.pixels, ours.size);
    free(ours.pixels);
    free(hosts.pixels);
    return is_equal;
}

/* Padding on all sides, with every size of sample, against the host. */
static void visit_tables(void)
{
    static uint8_t table[3 * 256 * 4];
    for (size_t i = 0; i < sizeof table; i++)
        table[i] = (uint8_t)(i * i / 7);
    odct_decoder *decoders[] = {single_decoder(ODCT_ROUTE_DEVICE, ODCT_IDCT_AUTO),
                                single_decoder(ODCT_ROUTE_HOST, ODCT_IDCT_AUTO)};
    sample one = sample_of(photo_spec(1, 11, 9), NULL);
    odct_options options = ODCT_OPTIONS_INIT;
    options.anchor = ODCT_ANCHOR_CENTER;
    options.pad = options.mirror = 1;
    options.window_width = options.window_height = 18;
    options.lookup = table;
    for (options.lookup_bits = 8; options.lookup_bits <= 32; options.lookup_bits *= 2) {
        options.format = options.lookup_bits == 16 ? ODCT_FORMAT_RGB_PLANAR : ODCT_FORMAT_RGB;
        REQUIRE(device_equals_host(decoders, &one, &options),
                "a table of %u bits gave other samples on the device", options.lookup_bits);
    }
    sample_clear(&one);
    odct_decoder_destroy(decoders[0]);
    odct_decoder_destroy(decoders[1]);
}

/* Long and thin, so that the IDCT leaves much to reduce. */
static void visit_thumbnails(void)
{
    odct_decoder *decoders[] = {single_decoder(ODCT_ROUTE_DEVICE, ODCT_IDCT_AUTO),
                                single_decoder(ODCT_ROUTE_HOST, ODCT_IDCT_AUTO)};
    sample one = sample_of(photo_spec(1, 47, 17), NULL);
    odct_options options = ODCT_OPTIONS_INIT;
    options.resize = ODCT_RESIZE_THUMBNAIL;
    options.width = 7;
    options.height = 30;
    for (int is_gray = 0; is_gray < 2; is_gray++) {
        options.format = is_gray ? ODCT_FORMAT_GRAY : ODCT_FORMAT_RGB;
        REQUIRE(device_equals_host(decoders, &one, &options),
                "a thumbnail has other samples on the device");
    }
    sample_clear(&one);
    odct_decoder_destroy(decoders[0]);
    odct_decoder_destroy(decoders[1]);
}

/* Chroma that is averaged, copied and missing. */
static void visit_video(void)
{
    odct_decoder *decoder = single_decoder(ODCT_ROUTE_DEVICE, ODCT_IDCT_AUTO);
    odct_options options = ODCT_OPTIONS_INIT;
    options.format = ODCT_FORMAT_NV12;
    for (uint8_t i = 0; i < 3; i++) {
        image_spec spec = photo_spec(i, 19, 11);
        spec.h_sampling[0] = spec.v_sampling[0] = 1 + i % 2;
        spec.colorspace = i < 2 ? ODCT_COLORSPACE_YCBCR : ODCT_COLORSPACE_GRAY;
        REQUIRE(visit(decoder, sample_of(spec, &options), TO_LENT) == ODCT_ROUTE_DEVICE,
                "NV12 left the device route");
    }
    odct_decoder_destroy(decoder);
}

static void shorten_leads(odct_decoder *decoder)
{
    odct_tuning tuning = odct_decoder_tuning(decoder);
    tuning.value[ODCT_KNOB_WALK_GROUP] = odct_knobs[ODCT_KNOB_WALK_GROUP].min;
    tuning.value[ODCT_KNOB_LEAD_BYTES] = odct_knobs[ODCT_KNOB_LEAD_BYTES].min;
    odct_decoder_set_tuning(decoder, &tuning);
}

/* Noise falls into step slowly, so with short leads the seams between work-groups need mending. */
static void visit_seams(void)
{
    odct_decoder *decoder = single_decoder(ODCT_ROUTE_DEVICE, ODCT_IDCT_AUTO);
    image_spec noise = photo_spec(settings.seed, 80, 64), sliced = photo_spec(2, 112, 96);
    noise.content = CONTENT_NOISE;
    noise.quality = 100;
    sliced.coding = CODING_PROGRESSIVE;
    REQUIRE(visit(decoder, sample_of(sliced, NULL), TO_BUFFER) == ODCT_ROUTE_DEVICE,
            "a progressive file left the device route");

    shorten_leads(decoder);
    REQUIRE(visit(decoder, sample_of(noise, NULL), TO_LENT) == ODCT_ROUTE_DEVICE,
            "noise left the device route");
    odct_decoder_destroy(decoder);
}

/* In one batch, so that a stream that runs wild has neighbours to race with. */
static void visit_damage(void)
{
    const size_t count = settings.count ? (size_t)settings.count : QUICK_MUTANTS;
    sample *samples = cli_need(calloc(count, sizeof *samples));
    for (size_t i = 0; i < count; i++)
        samples[i] = mutant_sample(settings.seed + i, MAX_SIDE);
    odct_decoder *decoder = single_decoder(ODCT_ROUTE_DEVICE, ODCT_IDCT_AUTO);
    print_device(decoder);
    require_exact(decoder, samples, count, NULL, settings.seed);
    odct_decoder_destroy(decoder);
    samples_free(samples, count);
}

/* Returns the hash with this image mixed in. */
static uint64_t visit_deep_file(odct_decoder *decoder, image_spec spec, odct_options options,
                                uint64_t hash)
{
    sample one = {.file = need_jpeg(&spec), .options = options};
    const odct_request request = request_for(&one);
    odct_result result = ODCT_RESULT_INIT;
    REQUIRE(odct_decode(decoder, &request, &result) == ODCT_OK && result.route == ODCT_ROUTE_DEVICE,
            "%s left the device route: %s", describe_spec(&spec).text, result.message);
    if (reference_can_read(request.data, request.size)) {
        const difference first = reference_check(&request, &result);
        REQUIRE(!first.found, "%s: %s", describe_spec(&spec).text, first.text);
    }
    hash = reference_hash(hash, &result.shape, result.pixels, 0);
    free(result.pixels);
    sample_clear(&one);
    return hash;
}

/* Every predictor, 12 bits, and noise whose seams need mending, through a table. */
static void visit_deep_files(odct_decoder *decoder)
{
    const uint64_t recorded = 0x7d79c4815c7a0bc0; /* Under libjpeg-turbo 3. */
    uint64_t hash = 0;
    for (uint32_t i = 0; i < 12; i++) {
        image_spec spec = (i < 7 ? random_lossless_spec : random_12_bit_spec)(i, MAX_SIDE);
        spec.predictor = i < 7 ? i + 1 : 0;
        spec.coding = i < 10 ? spec.coding : CODING_PROGRESSIVE;
        hash = visit_deep_file(decoder, spec, random_options(i, &spec), hash);
    }
    shorten_leads(decoder);
    const image_spec noise = {.width = 80,
                              .height = 48,
                              .quality = 100,
                              .content = CONTENT_NOISE,
                              .precision = 16,
                              .predictor = 1};
    static uint16_t unchanged[1 << 16];
    for (size_t i = 0; i < COUNT_OF(unchanged); i++)
        unchanged[i] = (uint16_t)i;
    odct_options options = random_options(0, &noise);
    options.lookup = unchanged;
    options.lookup_bits = 16;
    options.lookup_length = COUNT_OF(unchanged);
    hash = visit_deep_file(decoder, noise, options, hash);
    REQUIRE(hash == recorded, "the deep files' hash is %#" PRIx64, hash);
}

/* For their accesses alone: deep_mutants.c judges the results. */
static void visit_deep_damage(odct_decoder *decoder)
{
    enum { COUNT = 16 };
    sample *samples = cli_need(calloc(COUNT, sizeof *samples));
    for (size_t i = 0; i < COUNT; i++)
        samples[i] = deep_mutant_sample(settings.seed + i, MAX_SIDE / 2);
    trial run = trial_of(samples, COUNT, NULL, settings.seed);
    trial_submit(&run, decoder);
    trial_collect(&run);
    for (size_t i = 0; i < COUNT; i++)
        REQUIRE(trial_guards_hold(&run, i), "bytes outside image %zu were overwritten", i);
    trial_clear(&run);
    samples_free(samples, COUNT);
}

static void visit_deep(void)
{
    odct_decoder *decoder = single_decoder(ODCT_ROUTE_DEVICE, ODCT_IDCT_AUTO);
    visit_deep_files(decoder);
    visit_deep_damage(decoder);
    odct_decoder_destroy(decoder);
}

static void require_encoded(odct_decoder *decoder, encode_case *cases, size_t count)
{
    const difference first = encode_cases_run(decoder, cases, count, ODCT_ROUTE_DEVICE);
    REQUIRE(!first.found, "%s", first.text);
}

/* Small groups let small images span many, and make the noise outgrow its room. */
static void visit_encoder(void)
{
    enum { USUAL_CASES = 3, CASES = 14 };
    odct_decoder *decoder = single_decoder(ODCT_ROUTE_DEVICE, ODCT_IDCT_AUTO);
    encode_case *cases = cli_need(calloc(CASES, sizeof *cases));
    for (uint32_t i = 0; i < USUAL_CASES; i++) {
        encode_case_plain(&cases[i], i, 41, 23);
        cases[i].from = (case_source)i;
        cases[i].encoding.optimize = i == 1;
        cases[i].encoding.progressive = i == 2;
    }
    require_encoded(decoder, cases, USUAL_CASES);

    odct_tuning tuning = odct_decoder_tuning(decoder);
    for (odct_knob knob = ODCT_KNOB_WALK_GROUP; knob <= ODCT_KNOB_PIXEL_GROUP; knob++)
        tuning.value[knob] = 16;
    odct_decoder_set_tuning(decoder, &tuning);
    for (uint32_t i = 0; i < CASES; i++) {
        encode_case_plain(&cases[i], settings.seed + i, 33 + i, 41 - i);
        cases[i].from = (case_source)(i % 2);
        cases[i].format = (odct_format)(i % (ODCT_FORMAT_RGB_PLANAR + 1));
        cases[i].offset = i % 4;
        cases[i].spec.content = (image_content)(i % 4);
        cases[i].encoding.quality = i == 1 ? 100 : 30 + 5 * i;
        cases[i].encoding.subsampling = (odct_subsampling)(i % (ODCT_SUBSAMPLING_411 + 1));
        cases[i].encoding.optimize = i % 5 == 4;
        cases[i].encoding.progressive = i % 3 == 2;
        cases[i].encoding.restart_interval = i % 4 == 3 ? i / 2 : 0;
    }
    require_encoded(decoder, cases, CASES);
    free(cases);
    odct_decoder_destroy(decoder);
}

static void visit_profiles(void)
{
    odct_decoder *decoder = single_decoder(ODCT_ROUTE_DEVICE, ODCT_IDCT_AUTO);
    const char *problem = check_srgb(decoder, 13);
    REQUIRE(!problem, "%s", problem);
    odct_decoder_destroy(decoder);
}

/* The blur takes two tiles of it. */
static void visit_steps(void)
{
    odct_decoder *decoder = single_decoder(ODCT_ROUTE_DEVICE, ODCT_IDCT_AUTO);
    const char *problem = check_steps(decoder, 35, 16);
    REQUIRE(!problem, "%s", problem);
    odct_decoder_destroy(decoder);
}

static void visit_transforms(void)
{
    odct_decoder *decoder = single_decoder(ODCT_ROUTE_DEVICE, ODCT_IDCT_AUTO);
    for (transform_check kind = TRANSFORM_TO_COEFFICIENTS; kind <= TRANSFORM_TO_SIZE; kind++) {
        const char *problem =
            check_transforms(decoder, kind, kind == TRANSFORM_TO_SIZE ? 2 : 4, true);
        REQUIRE(!problem, "%s", problem);
    }
    odct_decoder_destroy(decoder);
}

/* Small groups spare a simulator most of its barriers. */
static void require_png(uint32_t count, uint32_t side)
{
    odct_decoder *decoder = single_decoder(ODCT_ROUTE_DEVICE, ODCT_IDCT_AUTO);
    shorten_leads(decoder);
    const char *problem = check_png(decoder, ODCT_ROUTE_DEVICE, count, side);
    REQUIRE(!problem, "%s", problem);
    odct_decoder_destroy(decoder);
}

static void visit_png(void)
{
    require_png(4, 15);
}

/* A file of two segments takes a simulator too long for the tour. */
static void visit_long_png(void)
{
    require_png(1, 183);
}

static void test_tour(void)
{
    visit_options(ODCT_ROUTE_DEVICE, ODCT_IDCT_FUSED, CODING_BASELINE);
    visit_options(ODCT_ROUTE_DEVICE, ODCT_IDCT_TWO_PASS, CODING_PROGRESSIVE);
    visit_options(ODCT_ROUTE_HYBRID, ODCT_IDCT_AUTO, CODING_BASELINE);
    visit_tables();
    visit_thumbnails();
    visit_profiles();
    visit_steps();
    visit_video();
    visit_seams();
    visit_damage();
    visit_deep();
    visit_encoder();
    visit_transforms();
    visit_png();
    require_every_kernel_launched();
}

int main(int argc, char **argv)
{
    static const stress_case cases[] = {{"tour", test_tour, false},
                                        {"encoder", visit_encoder, true},
                                        {"deep", visit_deep, true},
                                        {"profiles", visit_profiles, true},
                                        {"steps", visit_steps, true},
                                        {"transforms", visit_transforms, true},
                                        {"png", visit_png, true},
                                        {"long-png", visit_long_png, true},
                                        {0}};
    return run_cases(cases, argc, argv);
}
