/* Finding the blocks of scans that no encoder writes: drawn codes of any length, drawn symbols, and
 * one symbol that the kernels must refuse. */
#include "tests/references/references.h"
#include "tests/suites.h"
#include "tests/support/craft.h"
#include "tests/support/rig.h"

enum { MAX_SYMBOLS = 16, MAX_MCUS = 100, ROOM = 1 << 18 };
enum { END_OF_BLOCK = 0x00, END_OF_BANDS = 0x10, SIXTEEN_ZEROS = 0xF0 };

typedef enum flaw { NO_FLAW, RUN_PAST_THE_END, RUN_OF_BANDS, UNDEFINED_CODE, FLAW_COUNT } flaw;

typedef struct table {
    uint32_t count;
    uint8_t symbol[MAX_SYMBOLS], length[MAX_SYMBOLS];
    uint16_t code[MAX_SYMBOLS];
} table;

typedef struct writer {
    rng random;
    flaw pending;
    uint8_t bytes[ROOM];
    size_t size;
    uint32_t bit; /* In the scan without its stuffing and markers. */
    /* At a bit between two symbols: one more than the zigzag index there. Elsewhere 0. */
    uint8_t between[8 * ROOM];
    uint8_t byte;
} writer;

#define PUT(out, ...) put_bytes(out, (uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__}))

static void put_bytes(writer *out, const uint8_t *bytes, size_t size)
{
    memcpy(out->bytes + out->size, bytes, size);
    out->size += size;
}

static void put_bits(writer *out, uint32_t bits, uint32_t count)
{
    while (count-- > 0) {
        out->byte = (uint8_t)((uint32_t)out->byte << 1 | (bits >> count & 1));
        if (++out->bit % 8 == 0)
            put_bytes(out, (uint8_t[]){out->byte, 0}, out->byte == 0xFF ? 2 : 1);
    }
}

static void put_symbol(writer *out, const table *from, uint32_t i)
{
    put_bits(out, from->code[i], from->length[i]);
    put_bits(out, rng_between(&out->random, 0, 0xFFFF), from->symbol[i] & 15);
}

static uint8_t draw_ac_symbol(rng *random)
{
    static const uint8_t common[] = {0x01, 0x02, 0x11, 0x21, 0x51, END_OF_BLOCK, SIXTEEN_ZEROS};
    if (rng_one_in(random, 4))
        return (uint8_t)(rng_between(random, 0, 15) << 4 | rng_between(random, 1, 15));
    return common[rng_between(random, 0, ODCT_COUNT(common) - 1)];
}

/* It is incomplete: the code of 16 ones is always free. */
static table put_table(writer *out, bool is_ac, uint8_t number)
{
    rng *random = &out->random;
    table made = {.count = rng_between(random, 1, MAX_SYMBOLS)};
    uint8_t counts[16] = {0};
    for (uint32_t i = 0, length = 1, next = 0; i < made.count; i++) {
        while (length < 16 &&
               (next + (1u << (16 - length)) + made.count - i > 1u << 16 || rng_one_in(random, 3)))
            length += rng_one_in(random, 8) ? (17 - length) / 2 : 1;
        made.symbol[i] = is_ac ? draw_ac_symbol(random) : (uint8_t)rng_between(random, 0, 15);
        made.length[i] = (uint8_t)length;
        made.code[i] = (uint16_t)(next >> (16 - length));
        next += 1u << (16 - length);
        counts[length - 1]++;
    }
    if (is_ac) {
        made.symbol[rng_between(random, 0, made.count - 1)] = END_OF_BANDS;
        /* Either of these can finish any block. */
        made.symbol[rng_between(random, 0, made.count - 1)] =
            rng_one_in(random, 2) ? END_OF_BLOCK : 0x01;
    }
    PUT(out, 0xFF, MARKER_DHT, 0, (uint8_t)(19 + made.count), (uint8_t)(is_ac << 4 | number));
    put_bytes(out, counts, sizeof counts);
    put_bytes(out, made.symbol, made.count);
    return made;
}

static void put_block(writer *out, const table *dc, const table *ac, bool may_be_flawed)
{
    out->between[out->bit] = 1;
    put_symbol(out, dc, rng_between(&out->random, 0, dc->count - 1));
    for (uint32_t zigzag = 1; zigzag < 64;) {
        out->between[out->bit] = (uint8_t)(zigzag + 1);
        /* Mostly short codes, which make multi-symbol lookups. */
        const uint32_t last = rng_between(&out->random, 0, ac->count - 1);
        const uint32_t i = rng_between(&out->random, 0, last), symbol = ac->symbol[i];
        const bool ends = symbol == END_OF_BLOCK || symbol == END_OF_BANDS;
        const uint32_t next = ends ? 64 : zigzag + (symbol >> 4) + 1;
        const flaw kind = next > 64                ? RUN_PAST_THE_END
                          : symbol == END_OF_BANDS ? RUN_OF_BANDS
                                                   : NO_FLAW;
        if (may_be_flawed && out->pending == UNDEFINED_CODE && zigzag > 1) {
            put_bits(out, 0xFFFF, 16);
            out->pending = NO_FLAW;
            return;
        }
        if (kind != NO_FLAW && (!may_be_flawed || kind != out->pending))
            continue;
        if (symbol == END_OF_BLOCK && !rng_one_in(&out->random, 8))
            continue;
        put_symbol(out, ac, i);
        if (symbol == END_OF_BANDS) /* The bit that it has in a progressive scan. */
            put_bits(out, 0, 1);
        if (kind != NO_FLAW)
            out->pending = NO_FLAW;
        zigzag = next;
    }
    out->between[out->bit] = 1;
}

/* One row of MCUs. The flaw stays pending if the tables give no occasion for it. */
static void put_file(writer *out)
{
    rng *random = &out->random;
    const uint8_t components = rng_one_in(random, 3) ? 1 : (uint8_t)rng_between(random, 3, 4);
    const uint8_t pairs = (uint8_t)rng_between(random, 1, components);
    const uint32_t mcus = rng_between(random, 1, rng_one_in(random, 4) ? 2 : MAX_MCUS);
    const uint8_t interval = rng_one_in(random, 2) ? 0 : (uint8_t)rng_between(random, 1, 20);

    PUT(out, 0xFF, MARKER_SOI, 0xFF, MARKER_DRI, 0, 4, 0, interval, 0xFF, MARKER_DQT, 0, 67, 0);
    for (int k = 0; k < 64; k++)
        PUT(out, 1);
    PUT(out, 0xFF, MARKER_SOF0, 0, (uint8_t)(8 + 3 * components), 8, 0, 8, (uint8_t)(mcus >> 5),
        (uint8_t)(mcus << 3), components);
    for (uint8_t c = 1; c <= components; c++)
        PUT(out, c, 0x11, 0);
    table dc[4], ac[4];
    for (uint8_t n = 0; n < pairs; n++) {
        dc[n] = put_table(out, false, n);
        ac[n] = put_table(out, true, n);
    }
    PUT(out, 0xFF, MARKER_SOS, 0, (uint8_t)(6 + 2 * components), components);
    for (uint8_t c = 1; c <= components; c++)
        PUT(out, c, (uint8_t)(c % pairs * 0x11));
    PUT(out, 0, 63, 0);

    const uint32_t first_flawed = rng_between(random, 0, mcus - 1);
    for (uint32_t mcu = 0; mcu < mcus; mcu++) {
        if (interval && mcu && mcu % interval == 0) {
            put_bits(out, 0xFF, -out->bit % 8);
            PUT(out, 0xFF, (uint8_t)(MARKER_RST0 + (mcu / interval - 1) % 8));
        }
        for (uint32_t c = 1; c <= components; c++)
            put_block(out, &dc[c % pairs], &ac[c % pairs], mcu >= first_flawed);
    }
    put_bits(out, 0xFF, -out->bit % 8);
    PUT(out, 0xFF, MARKER_EOI);
}

/* A multi-symbol lookup may take a walk past a piece's first symbols, but not past the start of a
 * block. */
static void expect_entries(const rig *bench, const writer *out)
{
    const odct_sequential *scan = rig_descriptor(bench, ODCT_STAGE_SYNCHRONIZE, 0);
    const odct_walk *walks = (const odct_walk *)(bench->arena + scan->walks);
    const odct_base *bases = (const odct_base *)(bench->arena + scan->bases);
    for (uint32_t piece = 0; piece < scan->piece_count; piece++) {
        const uint8_t *from_edge = out->between + bases[piece].bit;
        const uint32_t overrun = walks[piece].entry & 31, zigzag = walks[piece].entry >> 5 & 63;
        ck_assert_msg(from_edge[overrun] == zigzag + 1 && !memchr(from_edge, 1, overrun),
                      "%s: piece %u is entered in a wrong state", bench->label, piece);
    }
}

static void expect_terms(const rig *bench, image_file file, uint32_t component)
{
    const odct_plane *plane = rig_descriptor(bench, ODCT_STAGE_EXPAND_SEQUENTIAL, component);
    const component_blocks from = read_blocks(file, component);
    for (size_t i = 0; i < plane->blocks; i++) {
        int16_t block[64];
        transpose_block(from.terms + 64 * i, block);
        expect_bytes(bench->arena + plane->coefficients + i * sizeof block, block, sizeof block,
                     bench->label);
    }
    free(from.terms);
}

START_TEST(drawn_codes)
{
    writer *out = calloc(1, sizeof *out);
    ck_assert_ptr_nonnull(out);
    const flaw wanted = _i % 2 ? NO_FLAW : (flaw)(_i / 2 % FLAW_COUNT);
    out->random = (rng){(uint64_t)_i};
    out->pending = wanted;
    put_file(out);
    const bool flawed = out->pending != wanted;

    const image_file file = {out->bytes, out->size};
    rig_file image;
    rig_read_file(&image, file);
    const odct_options options = ODCT_OPTIONS_INIT;
    char label[32];
    snprintf(label, sizeof label, "seed %d", _i);
    rig bench = rig_open_file(&image, &options, label);
    rig_run(&bench, ODCT_STAGE_LOOKUP, ODCT_STAGE_EXPAND_SEQUENTIAL);
    const odct_flags *flags = (const odct_flags *)(bench.arena + RIG_FLAGS);
    ck_assert_uint_eq(flags->unsettled, 0);
    ck_assert_uint_eq(flags->irregular, flawed);
    if (!flawed) {
        expect_entries(&bench, out);
        for (uint32_t c = 0; c < image.header.frame.components; c++)
            expect_terms(&bench, file, c);
    }
    rig_close(&bench);
    odct_script_clear(&image.script);
    free(out);
}
END_TEST

void add_code_tests(TCase *tests)
{
    tcase_add_loop_test(tests, drawn_codes, 0, 200);
}
