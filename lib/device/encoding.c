/* Reserving the kernels that make a file of blocks. kernels/coding.h describes what lies between
 * them. */
#include "device/encoding.h"

#include "jpeg/segments.h"
#include "jpeg/tables.h"
#include "util/numbers.h"

#include <pthread.h>

/* The bytes of code for a block. Photos at quality 100 stay within the first, on average. The
 * second holds 63 terms of 26 bits, and all other symbols of six scans. */
enum { USUAL_BLOCK_BYTES = 48, MOST_BLOCK_BYTES = 256 };

/* One file, while it is being reserved. */
typedef struct draft {
    odct_booking *booking;
    const odct_settings *settings;
    const odct_frame *frame;
    odct_launch_sizes launch_sizes;
    odct_quantized blocks;
    uint32_t mcu_blocks;
    odct_order *assembly;
    odct_offset next_codebook;
    uint32_t interval; /* The restart interval that is in force. */
    uint64_t strips, marker_bytes;
} draft;

size_t odct_encoding_order_count(const odct_plan *plan)
{
    const bool progressive = plan->settings->encoding.progressive;
    return 3 + (progressive ? 2 + 4 * (size_t)plan->form.channels : 1);
}

/* A lone component is never interleaved, so its sampling factors mean nothing. */
static void reserve_blocks(draft *file)
{
    const odct_frame *frame = file->frame;
    const odct_component *first = frame->component;
    const bool is_alone = frame->components == 1;
    const uint32_t wide = is_alone ? first->blocks_wide : frame->mcus_wide;
    odct_quantized *blocks = &file->blocks;
    *blocks = (odct_quantized){.assembly = file->assembly->at,
                               .components = frame->components,
                               .mcus_wide = wide,
                               .mcus = wide * (is_alone ? first->blocks_high : frame->mcus_high)};
    for (uint32_t c = 0; c < ODCT_MAX_COMPONENTS; c++) {
        if (c < frame->components)
            file->mcu_blocks += is_alone ? 1 : first[c].h * first[c].v;
        blocks->slot_ends |= file->mcu_blocks << 8 * c;
    }
    const uint64_t count = (uint64_t)blocks->mcus * file->mcu_blocks;
    blocks->heads = odct_reserve(file->booking, ODCT_PART_WORK, count * sizeof(uint32_t));
    blocks->shelves = odct_reserve(file->booking, ODCT_PART_WORK,
                                   ODCT_ROUND_UP(count, ODCT_SHELF_BLOCKS) * ODCT_TOKEN_BYTES);
}

static uint32_t codebooks_of(const odct_frame *frame, odct_pass pass)
{
    if (pass.first)
        return 1;
    return pass.high ? 0 : 1 + odct_table_slot(frame, 1);
}

/* The stage that a file takes for one from ODCT_STAGE_TALLY to ODCT_STAGE_CODE. */
static odct_stage stage_for(const draft *file, odct_stage usual)
{
    return file->settings->encoding.max_bytes ? usual - ODCT_STAGE_TALLY + ODCT_STAGE_TRY_TALLY
                                              : usual;
}

/* Cuts the scan into tiles, and returns their count. */
static uint64_t divide_scan(draft *file, odct_pass pass, odct_coding *scan)
{
    const odct_component *component = &file->frame->component[pass.component];
    const uint32_t wide = pass.first ? component->blocks_wide : file->blocks.mcus_wide;
    const uint32_t interval = odct_settings_interval(file->settings, wide);
    scan->mcus = pass.first ? wide * component->blocks_high : file->blocks.mcus;
    scan->interval = interval ? interval : scan->mcus;
    scan->tile_mcus = file->launch_sizes.coding_group / (pass.first ? 1 : file->mcu_blocks);
    scan->interval_tiles = ODCT_DIV_UP(scan->interval, scan->tile_mcus);
    scan->header_size =
        (uint32_t)odct_write_scan_header(file->frame, pass, interval, file->interval, scan->header);
    file->interval = interval;
    return (uint64_t)(scan->mcus / scan->interval) * scan->interval_tiles +
           ODCT_DIV_UP(scan->mcus % scan->interval, scan->tile_mcus);
}

static void reserve_optimizing(draft *file, odct_pass pass, odct_order *order, uint64_t tiles)
{
    odct_booking *booking = file->booking;
    odct_coding *scan = &order->coding;
    scan->codebooks = file->next_codebook;
    file->next_codebook +=
        (odct_offset)sizeof(uint32_t) * ODCT_CODEBOOK_WORDS * scan->codebook_count;
    scan->table_count = odct_list_tables(file->frame, pass, scan->table_ids);
    scan->tables =
        odct_reserve(booking, ODCT_PART_WORK, (uint64_t)scan->table_count * ODCT_DHT_ROOM);
    odct_reserve_tiles(booking, order, stage_for(file, ODCT_STAGE_TALLY), tiles);
    odct_reserve_tiles(booking, order, stage_for(file, ODCT_STAGE_OPTIMIZE), scan->table_count);
    if (pass.first) {
        scan->notes = odct_reserve(booking, ODCT_PART_WORK, scan->mcus * sizeof(uint32_t));
        scan->runs = odct_reserve(booking, ODCT_PART_WORK, scan->mcus * sizeof(uint16_t));
        odct_reserve_tiles(booking, order, stage_for(file, ODCT_STAGE_FIND_RUNS), tiles);
    }
}

static void reserve_scan(draft *file, odct_pass pass)
{
    odct_booking *booking = file->booking;
    odct_order *order = odct_reserve_order(booking, sizeof(odct_coding));
    odct_coding *scan = &order->coding;
    const odct_component *component = &file->frame->component[pass.component];
    const bool is_alone = file->frame->components == 1;
    *scan = (odct_coding){
        .from = file->blocks,
        .first_slot = file->blocks.slot_ends << 8 >> 8 * pass.component & 255,
        .h = is_alone ? 1 : component->h,
        .v = is_alone ? 1 : component->v,
        .blocks_wide = component->blocks_wide,
        .first = pass.first,
        .last = pass.last,
        .refines = pass.high != 0,
        .shift = pass.low,
        .first_strip = (uint32_t)file->strips,
        .codebooks = booking->depot + (odct_offset)offsetof(odct_depot, standard_codebooks),
        .codebook_count = codebooks_of(file->frame, pass),
    };
    const uint64_t tiles = divide_scan(file, pass, scan);
    if (odct_settings_optimize(file->settings) && scan->codebook_count)
        reserve_optimizing(file, pass, order, tiles);
    odct_reserve_tiles(booking, order, stage_for(file, ODCT_STAGE_CODE), tiles);
    odct_reserve_tiles(booking, order, ODCT_STAGE_PACK, tiles);
    file->strips += tiles;
    file->marker_bytes += scan->header_size + scan->table_count * ODCT_DHT_ROOM;
}

/* Blocks that come from another file seldom grow by half, but for flat ones under the standard
 * tables. In a search for a quality, a trial that outgrows its room must be too large anyway. */
static uint64_t likely_code_bytes(const draft *file, uint64_t blocks, uint64_t coded_size)
{
    return coded_size ? coded_size * 3 / 2 + 2 * blocks
                      : ODCT_MAX(USUAL_BLOCK_BYTES * blocks, file->settings->encoding.max_bytes);
}

/* Each strip may add a restart marker, and a padded byte with its stuffing. */
static void reserve_assembly(draft *file, uint64_t coded_size, odct_offset receipt)
{
    odct_booking *booking = file->booking;
    const uint64_t blocks = (uint64_t)file->blocks.mcus * file->mcu_blocks;
    const uint64_t likely = likely_code_bytes(file, blocks, coded_size);
    const bool is_ample = file->launch_sizes.ample || likely >= MOST_BLOCK_BYTES * blocks;
    const uint64_t code_bytes = is_ample ? MOST_BLOCK_BYTES * blocks : likely;
    const uint64_t words = code_bytes / 4 + file->strips * (ODCT_STRIP_WORDS + 1);
    const size_t header_size = odct_write_file_header(file->settings, file->frame, NULL);
    const size_t trailer_size = odct_write_file_trailer(NULL);
    const uint64_t room = header_size + file->marker_bytes + 4 * file->strips +
                          (is_ample ? 2 : 1) * code_bytes + trailer_size;
    odct_reserve(booking, ODCT_PART_FILES, room);
    file->assembly->assembly = (odct_assembly){
        .flags = booking->flags,
        .depot = booking->depot,
        .receipt = receipt,
        .strips = odct_reserve(booking, ODCT_PART_WORK, file->strips * sizeof(odct_strip)),
        .words = odct_reserve(booking, ODCT_PART_WORK, words * sizeof(uint32_t)),
        .strip_count = (uint32_t)file->strips,
        .word_room = (uint32_t)words,
        .header_size = (uint32_t)header_size,
        .trailer_size = (uint32_t)trailer_size,
        .room = (uint32_t)room,
    };
    odct_reserve_tiles(booking, file->assembly, ODCT_STAGE_PLACE, 1);
}

odct_quantized odct_reserve_encoding(odct_booking *booking, const odct_settings *settings,
                                     const odct_frame *frame, uint64_t coded_size,
                                     odct_offset receipt, odct_launch_sizes launch_sizes)
{
    draft file = {booking, settings, frame, .launch_sizes = launch_sizes};
    odct_pass passes[ODCT_MAX_PASSES];
    const uint32_t count = odct_list_passes(frame, passes);
    file.assembly = odct_reserve_order(booking, sizeof(odct_assembly));
    reserve_blocks(&file);
    for (uint32_t i = 0; odct_settings_optimize(settings) && i < count; i++)
        file.blocks.count_words += codebooks_of(frame, passes[i]) * ODCT_CODEBOOK_WORDS;
    file.blocks.counts = file.next_codebook =
        odct_reserve(booking, ODCT_PART_WORK, file.blocks.count_words * sizeof(uint32_t));
    for (uint32_t i = 0; i < count; i++)
        reserve_scan(&file, passes[i]);
    reserve_assembly(&file, coded_size, receipt);
    return file.blocks;
}

static odct_depot standard_depot;

/* T.81, annex C. */
static void derive_codes(const uint8_t *table, uint32_t *codebook)
{
    const uint8_t *symbol = table + 16;
    for (uint32_t length = 1, code = 0; length <= 16; length++, code *= 2)
        for (uint32_t i = 0; i < table[length - 1]; i++, code++, symbol++)
            codebook[*symbol] = ODCT_CODE(*symbol, code, length);
}

static void derive_standard_codes(void)
{
    for (uint32_t slot = 0; slot < 2; slot++) {
        uint32_t *codebook = standard_depot.standard_codebooks[slot];
        derive_codes(odct_standard_table(true, slot), codebook);
        derive_codes(odct_standard_table(false, slot), codebook + ODCT_FIRST_DC_SYMBOL);
    }
}

void odct_depot_fill(odct_depot *depot, odct_offset files)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, derive_standard_codes);
    *depot = standard_depot;
    depot->files = files;
}
