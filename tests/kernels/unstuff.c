/* The kernels that count, unstuff and cut a scan, against their C references and against the plain
 * bytes that the scan was made of. */
#include "tests/references/references.h"
#include "tests/suites.h"
#include "tests/support/craft.h"
#include "tests/support/rig.h"

enum { ROOM = 1 << 17, MAX_INTERVALS = 4096 };

typedef struct stuffed {
    rng random;
    uint8_t plain[ROOM], coded[ROOM];
    uint32_t plain_size, coded_size;
    uint32_t intervals, starts[MAX_INTERVALS + 1];
    uint32_t indent; /* In the arena. */
} stuffed;

static stuffed *begin_scan(uint64_t seed, uint32_t indent)
{
    static stuffed scan;
    scan.random = (rng){seed};
    scan.plain_size = scan.coded_size = scan.intervals = 0;
    scan.indent = indent;
    return &scan;
}

static void put_data(stuffed *scan, uint8_t byte)
{
    scan->plain[scan->plain_size++] = scan->coded[scan->coded_size++] = byte;
    if (byte == 0xFF)
        scan->coded[scan->coded_size++] = 0;
}

/* A byte that needs no stuffing, and is often what would follow an FF. */
static void put_plain(stuffed *scan)
{
    static const uint8_t codes[] = {0, MARKER_RST0, MARKER_EOI, 0xFE, 0x7F, 0x80};
    const uint32_t choice = rng_between(&scan->random, 0, 2 * ODCT_COUNT(codes));
    put_data(scan, choice < ODCT_COUNT(codes) ? codes[choice]
                                              : (uint8_t)rng_between(&scan->random, 0, 254));
}

/* Letters: s, a stuffed FF; f, a fill byte; r, the next restart marker; w, a wrong one; e, EOI;
 * c, another marker; z, a zero; p, a plain byte. Capitals are markers that close no interval. */
static void put_text(stuffed *scan, const char *text)
{
    for (; *text; text++) {
        const uint8_t restart = (uint8_t)(MARKER_RST0 + (scan->intervals + (*text == 'w')) % 8);
        const char letter = (char)(*text | 0x20);
        if (letter == 'p')
            put_plain(scan);
        else if (letter == 's')
            put_data(scan, 0xFF);
        else
            scan->coded[scan->coded_size++] = letter == 'z' ? 0 : 0xFF;
        if (!strchr("rwec", letter))
            continue;
        scan->coded[scan->coded_size++] = letter == 'e'   ? MARKER_EOI
                                          : letter == 'c' ? MARKER_COM
                                                          : restart;
        if (letter == *text)
            scan->starts[++scan->intervals] = 8 * scan->plain_size;
    }
}

/* Until the next byte comes to lie this far from the start of the first tile. */
static void put_plain_until(stuffed *scan, uint32_t place)
{
    while (scan->indent + scan->coded_size < place)
        put_plain(scan);
}

static void expect_plain_bytes(const rig *bench, const odct_stream *stream, const stuffed *scan)
{
    expect_bytes(bench->arena + stream->starts, scan->starts,
                 (scan->intervals + 1) * sizeof *scan->starts, bench->label);
    uint8_t *bytes = filled_memory(scan->plain_size);
    for (uint32_t i = 0; i < scan->plain_size; i++)
        bytes[i] = bench->arena[stream->words + (i ^ 3)];
    expect_bytes(bytes, scan->plain, scan->plain_size, bench->label);
    free(bytes);
}

static void check_scan(const stuffed *scan, bool ends_image, bool is_regular, const char *what)
{
    static const uint8_t quantizer[65];
    const uint32_t intervals = ODCT_MAX(scan->intervals, 1);
    rig_file file = {
        .header.frame = {.components = 1, .multi_scan = !ends_image},
        .script = {.scans = &file.script.only,
                   .count = 1,
                   .quantizer = {quantizer},
                   .only = {.coded = {scan->coded, scan->coded_size},
                            .components = 1,
                            .slots = 1,
                            .blocks = intervals,
                            .interval_blocks = 1,
                            .intervals = intervals}},
        .indent = scan->indent,
    };
    rig_link_file(&file);
    char label[100];
    snprintf(label, sizeof label, "%s, %u bytes from %u", what, scan->coded_size, scan->indent);
    rig bench = rig_open_file(&file, NULL, label);
    /* These neighbours would change the meaning of the first and the last byte. */
    memset(bench.arena + file.input - scan->indent, 0xFF, scan->indent);
    if ((file.input + scan->coded_size) % ODCT_ALIGNMENT)
        bench.arena[file.input + scan->coded_size] = 0;

    const odct_sequential *ours = rig_descriptor(&bench, ODCT_STAGE_CUT, 0);
    uint8_t *expected = rig_expect(&bench);
    odct_sequential *theirs = (odct_sequential *)(expected + ((const uint8_t *)ours - bench.arena));
    count_reference(expected, &theirs->stream);
    rig_check(&bench, ODCT_STAGE_COUNT_BYTES);
    unstuff_reference(expected, &theirs->stream);
    rig_check(&bench, ODCT_STAGE_UNSTUFF);
    cut_reference(expected, theirs);
    rig_check(&bench, ODCT_STAGE_CUT);

    ck_assert_msg(((const odct_flags *)(bench.arena + RIG_FLAGS))->irregular == !is_regular,
                  "%s was %s", label, is_regular ? "refused" : "accepted");
    ck_assert_uint_le(ours->piece_count,
                      scan->coded_size / file.launch_sizes.piece_bytes + intervals);
    if (is_regular)
        expect_plain_bytes(&bench, &ours->stream, scan);
    rig_close(&bench);
}

/* One byte in this many is FF. */
static const uint32_t spacings[] = {1, 2, 30, 256, 1000000};

START_TEST(the_plain_bytes_come_back)
{
    for (uint32_t seed = 0; seed < 16; seed++) {
        stuffed *scan = begin_scan(100 * (uint64_t)_i + seed, seed);
        rng *random = &scan->random;
        const uint32_t most = seed % 4 ? 10 : 1000;
        for (uint32_t left = rng_between(random, 1, most); left > 0; left--) {
            for (uint32_t n = rng_between(random, 0, 50000 / most); n > 0; n--)
                put_text(scan, rng_one_in(random, spacings[_i]) ? "s" : "p");
            put_text(scan, left > 1 ? "r" : "e");
        }
        check_scan(scan, true, true, "random intervals");
    }
}
END_TEST

static const char *const straddlers[] = {"s", "ss", "r", "fffr", "sr", "rs", "rr"};

/* Edges between work-items come every 16 bytes, and all others are among them. */
START_TEST(across_every_edge)
{
    for (uint32_t back = 0; back < 7; back++) {
        stuffed *scan = begin_scan(back, (7 * (uint32_t)_i + back) % 16);
        for (uint32_t edge = 32; edge <= ODCT_UNSTUFF_TILE + 64; edge += 16) {
            put_plain_until(scan, edge + 1 - back);
            put_text(scan, straddlers[_i]);
        }
        put_text(scan, "e");
        check_scan(scan, true, true, straddlers[_i]);
    }
}
END_TEST

START_TEST(at_every_alignment_of_the_start)
{
    for (uint32_t indent = 0; indent < 16; indent++) {
        stuffed *scan = begin_scan(indent, indent);
        put_data(scan, 0);
        scan->coded_size = scan->plain_size = (uint32_t)_i % 2;
        put_text(scan, straddlers[_i]);
        put_text(scan, "e");
        check_scan(scan, true, true, straddlers[_i]);
    }
}
END_TEST

/* Whether each is a regular end of the image, and of one scan among several. */
static const struct {
    const char *text;
    bool of_image, of_scan;
} endings[] = {
    {"e", true, true},       {"ffe", true, true},   {"se", true, true},    {"ep", true, false},
    {"epsRpE", true, false}, {"rE", true, false},   {"wEp", true, false},  {"r", false, true},
    {"rf", false, false},    {"rpE", false, false}, {"c", false, true},    {"", false, false},
    {"f", false, false},     {"s", false, false},   {"wpe", false, false}, {"cpe", false, false},
    {"ffzpe", false, false}, {"Rpe", false, false},
};

START_TEST(endings_across_an_edge)
{
    for (uint32_t back = 0; back < 5; back++) {
        stuffed *scan = begin_scan(back, (5 * (uint32_t)_i + back) % 16);
        put_plain_until(scan, ((uint32_t)_i % 2 == back % 2 ? 32 : ODCT_UNSTUFF_TILE) - back);
        put_text(scan, endings[_i].text);
        check_scan(scan, true, endings[_i].of_image, endings[_i].text);
        check_scan(scan, false, endings[_i].of_scan, endings[_i].text);
    }
}
END_TEST

START_TEST(too_few_markers)
{
    stuffed *scan = begin_scan(1, 3);
    check_scan(scan, true, false, "nothing");
    put_text(scan, "prpe");
    scan->intervals++;
    check_scan(scan, true, false, "an early end");
}
END_TEST

void add_unstuff_tests(TCase *tests)
{
    ADD_TEST_FOR_EACH(tests, the_plain_bytes_come_back, spacings);
    ADD_TEST_FOR_EACH(tests, across_every_edge, straddlers);
    ADD_TEST_FOR_EACH(tests, at_every_alignment_of_the_start, straddlers);
    ADD_TEST_FOR_EACH(tests, endings_across_an_edge, endings);
    tcase_add_test(tests, too_few_markers);
}
