/* Runs the fuzz targets on seeded inputs without libFuzzer, and writes the files that libFuzzer is
 * given. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "fuzz/targets.h"
#include "mutation.h"
#include "runner.h"

enum { QUICK_COUNT = 5000, STRETCHED_COUNT = 12, STRETCHED_SIZE = 1 << 19 };

static image_file seed_of(const fuzz_target *target, uint64_t seed)
{
    char *data = NULL;
    size_t size = 0;
    FILE *stream = cli_need(open_memstream(&data, &size));
    target->write_seed(stream, seed);
    REQUIRE(fclose(stream) == 0, "out of memory");
    return (image_file){(uint8_t *)data, size};
}

static void test_mutants(void)
{
    for (uint64_t i = 0; i < (settings.count ? settings.count : QUICK_COUNT); i++) {
        image_file file = seed_of(&fuzz_targets[0], settings.seed + i);
        mutate(&file, settings.seed + i);
        fuzz_jpeg(file.data, file.size);
        free(file.data);
    }
}

static void test_seeds(void)
{
    for (const fuzz_target *target = fuzz_targets; target->name; target++) {
        for (uint64_t i = 0; i < target->seed_count; i++) {
            const image_file file = seed_of(target, settings.seed + i);
            target->run(file.data, file.size);
            free(file.data);
        }
    }
}

/* Creates TARGET/SEED in the current folder. */
static FILE *create(const fuzz_target *target, uint64_t seed)
{
    char *name = cli_format("%s/%" PRIu64, target->name, seed);
    FILE *stream = mkdir(target->name, 0777) == 0 || errno == EEXIST ? fopen(name, "wb") : NULL;
    REQUIRE(stream, "%s: %s", name, strerror(errno));
    free(name);
    return stream;
}

static void write_corpus(void)
{
    for (const fuzz_target *target = fuzz_targets; target->name; target++) {
        for (uint64_t seed = settings.seed; seed < settings.seed + target->seed_count; seed++) {
            FILE *stream = create(target, seed);
            target->write_seed(stream, seed);
            REQUIRE(fclose(stream) == 0, "%s", strerror(errno));
        }
    }
}

/* Whether a segment, a chunk, a tar block or a line seems to start here. */
static bool starts_part(const fuzz_target *target, image_file file, size_t at)
{
    const uint8_t *bytes = file.data + at;
    if (target->run == fuzz_jpeg)
        return bytes[0] == 0xFF && bytes[1] >= 0xC0;
    if (target->run == fuzz_png)
        return !bytes[0] && !bytes[1] && strspn((const char *)bytes + 4, "DEHILPRSTXacegiptz") > 0;
    return target->run == fuzz_tar ? at % 512 == 0 : true;
}

static size_t next_part(const fuzz_target *target, image_file file, size_t at)
{
    while (at + 8 < file.size && !starts_part(target, file, at))
        at++;
    return at;
}

/* libFuzzer's own inputs are too short to show work that grows with the square of their size. These
 * are seeds in which one stretch is repeated many times. */
static void write_stretched(void)
{
    const uint64_t count = settings.count ? settings.count : STRETCHED_COUNT;
    for (const fuzz_target *target = fuzz_targets; target->name; target++) {
        for (uint64_t seed = settings.seed; seed < settings.seed + count; seed++) {
            const image_file file = seed_of(target, seed);
            rng random = {seed};
            const size_t start =
                next_part(target, file, rng_between(&random, 0, (uint32_t)file.size - 1));
            const size_t end = next_part(target, file, start + 1);
            FILE *stream = create(target, seed);
            fwrite(file.data, 1, start, stream);
            for (size_t size = 0; size < STRETCHED_SIZE; size += end - start)
                fwrite(file.data + start, 1, end - start, stream);
            fwrite(file.data + start, 1, file.size - start, stream);
            REQUIRE(fclose(stream) == 0, "%s", strerror(errno));
            free(file.data);
        }
    }
}

int main(int argc, char **argv)
{
    static const stress_case cases[] = {{"mutants", test_mutants, false},
                                        {"seeds", test_seeds, false},
                                        {"write-corpus", write_corpus, true},
                                        {"write-stretched", write_stretched, true},
                                        {0}};
    return run_cases(cases, argc, argv);
}
