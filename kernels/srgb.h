/* The conversion of one pixel to sRGB, which the host and the kernels both compile. It gives the
 * bytes of Little CMS at 8 bits, from tables that lib/icc/tables.c builds for a profile. In a word,
 * a pixel has its first channel in the lowest byte. */
#ifndef ODCT_KERNELS_SRGB_H
#define ODCT_KERNELS_SRGB_H

#include "kernels/pixels.h"

/* The methods of conversion. All but the last have tables of their own kind. */
enum {
    ODCT_SRGB_BY_CURVES,
    ODCT_SRGB_BY_MATRIX,
    ODCT_SRGB_BY_RGB_GRID,
    ODCT_SRGB_BY_CMYK_GRID,
    ODCT_SRGB_BY_FORMULA /* For CMYK without a profile, as djpeg converts it. */
};

/* For grey, and for RGB whose matrix Little CMS drops. Each level gives its bits of the result. */
typedef struct odct_curve_tables {
    uint32_t colors[3][256];
} odct_curve_tables;

enum { ODCT_LINEAR_BITS = 14, ODCT_LINEAR_ONE = 1 << ODCT_LINEAR_BITS };

/* The values are small enough that the sum of a matrix row cannot overflow. */
typedef struct odct_matrix_tables {
    int32_t linear[3][256];
    int32_t matrix[3][3];
    uint8_t levels[ODCT_LINEAR_ONE + 1];
} odct_matrix_tables;

enum { ODCT_RGB_NODES = 33, ODCT_CMYK_NODES = 17 }; /* Nodes along each axis of a grid. */

typedef struct odct_grid_tables {
    /* Where each level lies on its axis: a node in the upper half, and a fraction in the lower. */
    uint32_t positions[4][256];
    /* Red, green and blue for each node, of which there are really as many as the grid has. The
     * last axis counts fastest. */
    uint16_t nodes[3 * ODCT_CMYK_NODES * ODCT_CMYK_NODES * ODCT_CMYK_NODES * ODCT_CMYK_NODES];
} odct_grid_tables;

typedef struct odct_srgb_recipe {
    uint32_t method;
    /* How the pixels differ from RGB, or from CMYK in which 0 is no ink, before and afterwards. The
     * flags are ODCT_SWAP_RED_BLUE and ODCT_ALPHA_FIRST, and also ODCT_INVERT in `from` and
     * ODCT_RGB_TO_GRAY in `to`. */
    uint32_t from, to;
    uint32_t added_alpha; /* 255 if the pixels come without alpha, and otherwise 0. */
} odct_srgb_recipe;

enum { ODCT_SRGB_TILE = 1024 }; /* Quads in a tile. A quad is four pixels side by side. */

typedef struct odct_srgb_conversion {
    odct_surface to;
    odct_raster from;
    odct_offset flags;
    odct_offset tables;
    uint32_t quads_wide;
    odct_srgb_recipe recipe;
} odct_srgb_conversion;

static inline uint32_t odct_word_to_byte(uint32_t word)
{
    return (word * 65281 + (1 << 23)) >> 24;
}

static inline uint32_t odct_by_curves(ODCT_GLOBAL const odct_curve_tables *tables, uint32_t pixel)
{
    return tables->colors[0][pixel & 255] | tables->colors[1][pixel >> 8 & 255] |
           tables->colors[2][pixel >> 16 & 255];
}

static inline uint32_t odct_by_matrix(ODCT_GLOBAL const odct_matrix_tables *tables, uint32_t pixel)
{
    const int32_t red = tables->linear[0][pixel & 255], green = tables->linear[1][pixel >> 8 & 255];
    const int32_t blue = tables->linear[2][pixel >> 16 & 255];
    uint32_t result = 0;
    for (uint32_t c = 0; c < 3; c++) {
        const int32_t sum = tables->matrix[c][0] * red + tables->matrix[c][1] * green +
                            tables->matrix[c][2] * blue + ODCT_LINEAR_ONE / 2;
        const int32_t linear = sum < 0 ? 0 : sum >> ODCT_LINEAR_BITS;
        result |= (uint32_t)tables->levels[linear < ODCT_LINEAR_ONE ? linear : ODCT_LINEAR_ONE]
                  << 8 * c;
    }
    return result;
}

/* The way through a cell of the grid, along three axes in the order of falling fractions. */
typedef struct odct_cell_path {
    uint32_t corner;   /* The index of the lowest node's red. */
    uint32_t moves[3]; /* A fraction in the upper half, and a step of that index in the lower. */
} odct_cell_path;

/* A level that lies on a node takes no step, since that node may be the last. */
static inline uint32_t odct_cell_move(uint32_t position, uint32_t step)
{
    return position << 16 ? position << 16 | step : 0;
}

static inline odct_cell_path odct_find_path(ODCT_GLOBAL const odct_grid_tables *tables,
                                            uint32_t side, uint32_t pixel)
{
    const uint32_t x = tables->positions[0][pixel & 255];
    const uint32_t y = tables->positions[1][pixel >> 8 & 255];
    const uint32_t z = tables->positions[2][pixel >> 16 & 255];
    const uint32_t a = odct_cell_move(x, 3 * side * side), b = odct_cell_move(y, 3 * side);
    const uint32_t c = odct_cell_move(z, 3), high = a > b ? a : b, low = a > b ? b : a;
    odct_cell_path path;
    path.corner = 3 * (((x >> 16) * side + (y >> 16)) * side + (z >> 16));
    path.moves[0] = high > c ? high : c;
    path.moves[2] = low < c ? low : c;
    path.moves[1] = a ^ b ^ c ^ path.moves[0] ^ path.moves[2];
    return path;
}

/* Sums each move's change of one channel times its fraction. It wraps, as in Little CMS. */
static inline uint32_t odct_walk_path(ODCT_GLOBAL const uint16_t *node, odct_cell_path path)
{
    uint32_t sum = 0;
    for (uint32_t i = 0; i < 3; i++) {
        ODCT_GLOBAL const uint16_t *next = node + (path.moves[i] & 0xFFFF);
        sum += ((uint32_t)*next - *node) * (path.moves[i] >> 16);
        node = next;
    }
    return sum;
}

static inline uint32_t odct_by_rgb_grid(ODCT_GLOBAL const odct_grid_tables *tables, uint32_t pixel)
{
    const odct_cell_path path = odct_find_path(tables, ODCT_RGB_NODES, pixel);
    uint32_t result = 0;
    for (uint32_t c = 0; c < 3; c++) {
        ODCT_GLOBAL const uint16_t *node = tables->nodes + path.corner + c;
        const uint32_t sum = odct_walk_path(node, path) + 0x8001;
        const uint32_t change = (sum + (uint32_t)((int32_t)sum >> 16)) >> 16;
        result |= odct_word_to_byte((*node + change) & 0xFFFF) << 8 * c;
    }
    return result;
}

/* One channel within one slice of cyan. */
static inline uint32_t odct_in_slice(ODCT_GLOBAL const uint16_t *node, odct_cell_path path)
{
    const uint32_t sum = odct_walk_path(node, path);
    const uint32_t scaled = sum + (uint32_t)((int32_t)(sum + 32767) / 65535);
    return (*node + ((scaled + 32768) >> 16)) & 0xFFFF;
}

static inline uint32_t odct_by_cmyk_grid(ODCT_GLOBAL const odct_grid_tables *tables, uint32_t pixel)
{
    const uint32_t slice = 3 * ODCT_CMYK_NODES * ODCT_CMYK_NODES * ODCT_CMYK_NODES;
    const uint32_t cyan = tables->positions[3][pixel & 255], fraction = cyan & 0xFFFF;
    const odct_cell_path path = odct_find_path(tables, ODCT_CMYK_NODES, pixel >> 8);
    uint32_t result = 0;
    for (uint32_t c = 0; c < 3; c++) {
        ODCT_GLOBAL const uint16_t *node = tables->nodes + (cyan >> 16) * slice + path.corner + c;
        const uint32_t low = odct_in_slice(node, path);
        const uint32_t high = odct_in_slice(node + (fraction ? slice : 0), path);
        result |= odct_word_to_byte((low + (((high - low) * fraction + 32768) >> 16)) & 0xFFFF)
                  << 8 * c;
    }
    return result;
}

static inline uint32_t odct_by_formula(uint32_t pixel)
{
    uint32_t result = 0;
    for (uint32_t c = 0; c < 3; c++)
        result |= ((~pixel >> 8 * c & 255) * (~pixel >> 24) + 127) / 255 << 8 * c;
    return result;
}

/* Takes grey, RGB, or CMYK in which 0 is no ink, and gives RGB. */
static inline uint32_t odct_srgb_color(uint32_t method, ODCT_GLOBAL const void *tables,
                                       uint32_t pixel)
{
    switch (method) {
    case ODCT_SRGB_BY_CURVES:
        return odct_by_curves((ODCT_GLOBAL const odct_curve_tables *)tables, pixel);
    case ODCT_SRGB_BY_MATRIX:
        return odct_by_matrix((ODCT_GLOBAL const odct_matrix_tables *)tables, pixel);
    case ODCT_SRGB_BY_RGB_GRID:
        return odct_by_rgb_grid((ODCT_GLOBAL const odct_grid_tables *)tables, pixel);
    case ODCT_SRGB_BY_CMYK_GRID:
        return odct_by_cmyk_grid((ODCT_GLOBAL const odct_grid_tables *)tables, pixel);
    default:
        return odct_by_formula(pixel);
    }
}

static inline uint32_t odct_swap_red_blue(uint32_t pixel)
{
    return (pixel & 0xFF00FF00) | (pixel >> 16 & 255) | (pixel & 255) << 16;
}

/* Makes a pixel of the input what odct_srgb_color() takes, with any alpha last. */
static inline uint32_t odct_srgb_unpack(odct_srgb_recipe recipe, uint32_t pixel)
{
    if (recipe.from & ODCT_ALPHA_FIRST)
        pixel = (uint32_t)(pixel * (uint64_t)0x100000001 >> 8); /* Oclgrind cannot rotate. */
    if (recipe.from & ODCT_SWAP_RED_BLUE)
        pixel = odct_swap_red_blue(pixel);
    return recipe.from & ODCT_INVERT ? ~pixel : pixel;
}

/* Makes a pixel of the output from a converted colour and the unpacked pixel that it came from. */
static inline uint32_t odct_srgb_pack(odct_srgb_recipe recipe, uint32_t color, uint32_t unpacked)
{
    const uint32_t alpha = unpacked >> 24 | recipe.added_alpha;
    if (recipe.to & ODCT_RGB_TO_GRAY)
        return (19595 * (color & 255) + 38470 * (color >> 8 & 255) + 7471 * (color >> 16) +
                32768) >>
               16;
    if (recipe.to & ODCT_SWAP_RED_BLUE)
        color = odct_swap_red_blue(color);
    return recipe.to & ODCT_ALPHA_FIRST ? color << 8 | alpha : color | alpha << 24;
}

#endif
