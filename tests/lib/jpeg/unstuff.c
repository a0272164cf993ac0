/* Unstuffing undoes stuffing, wherever the FF bytes and markers fall among its lines and bursts. */
#include "jpeg/unstuff.h"
#include "tests/suites.h"
#include "tests/support/craft.h"
#include "tests/support/fixtures.h"

enum { MAX_INTERVALS = 10, MAX_INTERVAL_BYTES = 5000, ROOM = 1 << 17 };

/* One byte in this many is FF. */
static const uint32_t spacings[] = {1, 2, 30, 256, 1000000};

typedef struct stuffed {
    uint8_t plain[ROOM], coded[ROOM];
    size_t plain_size, coded_size;
    uint32_t starts[MAX_INTERVALS + 1];
} stuffed;

static void add_interval(stuffed *data, rng *random, uint32_t spacing, uint8_t marker)
{
    for (uint32_t left = rng_between(random, 1, MAX_INTERVAL_BYTES); left > 0; left--) {
        const uint8_t byte =
            rng_one_in(random, spacing) ? 0xFF : (uint8_t)rng_between(random, 0, 254);
        data->plain[data->plain_size++] = data->coded[data->coded_size++] = byte;
        if (byte == 0xFF)
            data->coded[data->coded_size++] = 0;
    }
    data->coded[data->coded_size++] = 0xFF;
    data->coded[data->coded_size++] = marker;
}

START_TEST(the_plain_bytes_come_back)
{
    static stuffed data;
    uint8_t *out = filled_memory(ROOM);
    for (uint64_t seed = 0; seed < 200; seed++) {
        rng random = {seed};
        const uint32_t intervals = rng_between(&random, 1, MAX_INTERVALS);
        data.plain_size = data.coded_size = 0;
        for (uint32_t i = 1; i <= intervals; i++) {
            add_interval(&data, &random, spacings[_i],
                         i == intervals ? MARKER_EOI : (uint8_t)(MARKER_RST0 + (i - 1) % 8));
            data.starts[i] = 8 * (uint32_t)data.plain_size;
        }
        const odct_scan scan = {
            .coded = {data.coded, data.coded_size}, .last = 63, .intervals = intervals};
        char label[32];
        snprintf(label, sizeof label, "seed %" PRIu64, seed);

        uint32_t starts[MAX_INTERVALS + 1];
        memset(out, FILL, ROOM);
        ck_assert_msg(odct_unstuff(&scan, out, starts), "%s was refused", label);
        expect_bytes(starts, data.starts, (intervals + 1) * sizeof *starts, label);
        expect_bytes(out, data.plain, data.plain_size, label);
        expect_filled(out + data.coded_size, ROOM - data.coded_size, label);
    }
    free(out);
}
END_TEST

void add_unstuff_tests(TCase *tests)
{
    ADD_TEST_FOR_EACH(tests, the_plain_bytes_come_back, spacings);
}
