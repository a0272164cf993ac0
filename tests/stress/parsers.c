/* Runs the fuzz target on seeded files without libFuzzer, and writes the files that libFuzzer
 * starts from. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "mutation.h"
#include "runner.h"
#include "tools/diagnostics/support.h"

enum { QUICK_COUNT = 5000, CORPUS_COUNT = 100, MAX_SIDE = 24, OPTION_BYTES = 30 };

/* A generated file with an ICC profile in two chunks, and bytes after its end for the options. */
static image_file seed_file(uint64_t seed)
{
    static const char chunks[] = "\xFF\xE2\0\22ICC_PROFILE\0\2\2cd\xFF\xE2\0\22ICC_PROFILE\0\1\2ab";
    const image_spec spec = random_spec(seed, MAX_SIDE);
    const image_file plain = need_jpeg(&spec);
    char *data = NULL;
    size_t size = 0;
    FILE *stream = cli_need(open_memstream(&data, &size));
    fwrite(plain.data, 1, 2, stream);
    fwrite(chunks, 1, seed % 4 ? 0 : sizeof chunks - 1, stream);
    fwrite(plain.data + 2, 1, plain.size - 2, stream);
    rng random = {seed};
    for (int i = 0; i < OPTION_BYTES; i++)
        fputc((int)rng_between(&random, 0, i < OPTION_BYTES / 2 ? 140 : 255), stream);
    REQUIRE(fclose(stream) == 0, "out of memory");
    free(plain.data);
    return (image_file){(uint8_t *)data, size};
}

static void test_mutants(void)
{
    for (uint64_t i = 0; i < (settings.count ? settings.count : QUICK_COUNT); i++) {
        image_file file = seed_file(settings.seed + i);
        mutate(&file, settings.seed + i);
        LLVMFuzzerTestOneInput(file.data, file.size);
        free(file.data);
    }
}

/* Into the current folder. */
static void write_corpus(void)
{
    for (uint64_t seed = settings.seed; seed < settings.seed + CORPUS_COUNT; seed++) {
        const image_file file = seed_file(seed);
        char *name = cli_format("seed-%" PRIu64 ".jpg", seed);
        FILE *stream = fopen(name, "wb");
        REQUIRE(stream && fwrite(file.data, 1, file.size, stream) == file.size &&
                    fclose(stream) == 0,
                "%s: %s", name, strerror(errno));
        free(name);
        free(file.data);
    }
}

int main(int argc, char **argv)
{
    static const stress_case cases[] = {
        {"mutants", test_mutants, false}, {"write-corpus", write_corpus, true}, {0}};
    return run_cases(cases, argc, argv);
}
