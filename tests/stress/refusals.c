/* Files beyond the default limits are refused, with the limit and its option named. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "runner.h"
#include "tools/diagnostics/support.h"
#include "tools/progress.h"

#define MEMORY_CAP ((size_t)1 << 30)

enum { DEFAULT_MAX_SCANS = 500 };

static uint8_t *find_last_marker(const image_file *file, uint8_t code)
{
    uint8_t *at = file->data + file->size - 2;
    while (at[0] != 0xFF || at[1] != code)
        at--;
    return at;
}

/* A small file whose frame header claims to be `side` pixels square. */
static image_file claiming(image_coding coding, uint32_t side)
{
    image_spec spec = photo_spec(1, 16, 16);
    spec.coding = coding;
    const image_file file = need_jpeg(&spec);
    uint8_t *frame = find_last_marker(&file, coding == CODING_BASELINE ? 0xC0 : 0xC2);
    frame[5] = frame[7] = (uint8_t)(side >> 8);
    frame[6] = frame[8] = (uint8_t)side;
    return file;
}

/* A progressive file with its last scan repeated, so that it has `scans` in all. */
static image_file with_scans(uint32_t side, size_t scans)
{
    enum { SCANS_OF_SCRIPT = 10 };
    const image_file once = claiming(CODING_PROGRESSIVE, side);
    const uint8_t *scan = find_last_marker(&once, 0xDA), *end = once.data + once.size - 2;
    char *data = NULL;
    size_t size = 0;
    FILE *stream = cli_need(open_memstream(&data, &size));
    fwrite(once.data, 1, once.size - 2, stream);
    for (size_t i = SCANS_OF_SCRIPT; i < scans; i++)
        fwrite(scan, 1, (size_t)(end - scan), stream);
    fwrite(end, 1, 2, stream);
    REQUIRE(fclose(stream) == 0, "out of memory");
    free(once.data);
    return (image_file){(uint8_t *)data, size};
}

static odct_result decode(odct_decoder *decoder, image_file file, const odct_options *options)
{
    odct_request request = ODCT_REQUEST_INIT;
    request.data = file.data;
    request.size = file.size;
    request.options = options;
    odct_result result = ODCT_RESULT_INIT;
    odct_decode(decoder, &request, &result);
    free(result.pixels);
    return result;
}

/* Returns the seconds that the refusal took. */
static double refuse(odct_decoder *decoder, image_file file, const odct_options *options,
                     const char *option)
{
    const double start = cli_now();
    const odct_result result = decode(decoder, file, options);
    const double seconds = cli_now() - start;
    REQUIRE(result.status == ODCT_ERR_LIMIT && strstr(result.message, option),
            "expected a refusal that names %s, but got \"%s\" (%d)", option, result.message,
            result.status);
    printf("%8.3f ms: %s\n", seconds * 1e3, result.message);
    return seconds;
}

static double refuse_large_file(odct_decoder *decoder)
{
    /* Pages that are only read count as no memory. */
    const size_t size = (size_t)ODCT_DEFAULT_MAX_FILE_SIZE + 1;
    uint8_t *zeros = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(zeros != MAP_FAILED, "mmap: %s", strerror(errno));
    const double seconds = refuse(decoder, (image_file){zeros, size}, NULL, "--max-file-size");
    munmap(zeros, size);
    return seconds;
}

static double refuse_small_files(odct_decoder *decoder)
{
    odct_options plain = ODCT_OPTIONS_INIT, doubled = plain, shrunk = plain, enlarged = plain;
    doubled.scale_num = shrunk.scale_num = 2;
    doubled.scale_denom = 1;
    shrunk.scale_denom = 16;
    enlarged.resize = ODCT_RESIZE_EXACT;
    enlarged.width = enlarged.height = 30000;
    const struct {
        image_file file;
        const odct_options *options;
        const char *option;
    } files[] = {
        {claiming(CODING_BASELINE, 65500), &plain, "--max-pixels"},
        {claiming(CODING_BASELINE, 23171), &plain, "--max-pixels"}, /* Just over 2^29. */
        {claiming(CODING_PROGRESSIVE, 65500), &shrunk, "--max-pixels"},
        {claiming(CODING_BASELINE, 20000), &doubled, "--max-pixels"},
        {claiming(CODING_BASELINE, 16), &enlarged, "--max-pixels"},
        {claiming(CODING_BASELINE, 23170), &plain, "bytes of data"},
        {claiming(CODING_PROGRESSIVE, 23170), &shrunk, "bytes of data"},
        {with_scans(20000, DEFAULT_MAX_SCANS + 1), &plain, "--max-scans"},
        {with_scans(20000, 100000), &plain, "--max-scans"},
    };
    double seconds = 0;
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        seconds += refuse(decoder, files[i].file, files[i].options, files[i].option);
        free(files[i].file.data);
    }
    return seconds;
}

static void test_defaults(void)
{
    odct_decoder *decoder = decoder_for(ODCT_ROUTE_DEVICE);
    refuse_small_files(decoder);
    refuse_large_file(decoder);
    const image_file allowed = with_scans(16, DEFAULT_MAX_SCANS);
    const odct_result result = decode(decoder, allowed, NULL);
    REQUIRE(result.status >= ODCT_OK, "a file at the limit was refused: %s", result.message);
    free(allowed.data);
    odct_decoder_destroy(decoder);
}

/* The cap is on address space, so the file that is larger than it has to come first. */
static void test_capped(void)
{
    odct_decoder_params params = ODCT_DECODER_PARAMS_INIT;
    params.device = "auto";
    odct_decoder *decoder = need_decoder(&params);
    double seconds = refuse_large_file(decoder);

    REQUIRE(setrlimit(RLIMIT_AS, &(struct rlimit){MEMORY_CAP, MEMORY_CAP}) == 0, "setrlimit: %s",
            strerror(errno));
    REQUIRE(mmap(NULL, MEMORY_CAP, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED,
            "this system does not enforce the cap");
    seconds += refuse_small_files(decoder);
    odct_decoder_destroy(decoder);

    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("all refused in %.3f ms, with at most %ld MiB resident\n", seconds * 1e3,
           usage.ru_maxrss >> 10);
    REQUIRE(seconds < 1, "the refusals took more than a second");
}

int main(int argc, char **argv)
{
    static const stress_case cases[] = {
        {"defaults", test_defaults, false}, {"capped", test_capped, true}, {0}};
    return run_cases(cases, argc, argv);
}
