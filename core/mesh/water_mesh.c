/* This file packs the surface of a tile's water, and turns packed water into triangles. The bytes
 * may come from anywhere, and nothing trusts them. docs/formats.md gives their meaning. */
#include <stdbool.h>
#include <string.h>

#include "core/karst_water.h"

enum {
    WATER_CELLS = KARST_TILE_CELLS * KARST_TILE_CELLS,
    WATER_LONG_RUN = 255,
    WATER_TILE_HEIGHT = KARST_TILE_CELLS * KARST_UNIT
};

_Static_assert(sizeof(karst_water_mesh) <= 1 << 16, "the JavaScript client allots no more");

static bool has_square(const karst_water_surface *surface, int32_t x, int32_t y)
{
    return x >= 0 && y >= 0 && x < KARST_TILE_CELLS && y < KARST_TILE_CELLS &&
           surface->rows[y] >> x & 1;
}

static bool is_water_corner(const karst_water_surface *surface, int32_t corner)
{
    int32_t x = corner % KARST_WATER_SIDE, y = corner / KARST_WATER_SIDE;
    return has_square(surface, x, y) || has_square(surface, x - 1, y) ||
           has_square(surface, x, y - 1) || has_square(surface, x - 1, y - 1);
}

/* ---- Packing ---- */

static uint8_t *pack_squares(const karst_water_surface *surface, uint8_t *at)
{
    bool is_wet = false;
    for (int32_t cell = 0; cell < WATER_CELLS; at++) {
        for (*at = 0; *at < WATER_LONG_RUN && cell < WATER_CELLS; cell++, ++*at) {
            if (has_square(surface, cell % KARST_TILE_CELLS, cell / KARST_TILE_CELLS) != is_wet)
                break;
        }
        is_wet = is_wet != (*at < WATER_LONG_RUN);
    }
    return at;
}

uint32_t karst_water_pack(const karst_water_surface *surface, uint8_t *bytes)
{
    if (surface->square_count == 0)
        return 0;
    uint8_t *first = pack_squares(surface, bytes), *at = first;
    bool is_level = true;
    for (int32_t corner = 0, last = 0; corner < KARST_WATER_CORNERS; corner++) {
        if (!is_water_corner(surface, corner))
            continue;
        uint32_t step = (uint32_t)(surface->levels[corner] - last);
        is_level = is_level && (at == first || step == 0);
        *at++ = (uint8_t)(step & 0xff);
        *at++ = (uint8_t)(step >> 8 & 0xff);
        last = surface->levels[corner];
    }
    return (uint32_t)((is_level ? first + 2 : at) - bytes);
}

/* ---- Unpacking ---- */

static bool unpack_water(const uint8_t *bytes, size_t size, karst_water_surface *surface)
{
    memset(surface, 0, sizeof *surface);
    size_t at = 0;
    bool is_wet = false;
    for (int32_t cell = 0; cell < WATER_CELLS; at++) {
        if (at == size || bytes[at] > WATER_CELLS - cell)
            return false;
        for (int32_t end = cell + bytes[at]; cell < end; cell++)
            surface->rows[cell / KARST_TILE_CELLS] |= (uint32_t)is_wet << cell % KARST_TILE_CELLS;
        is_wet = is_wet != (bytes[at] < WATER_LONG_RUN);
    }
    bool is_level = size - at == 2;
    for (int32_t corner = 0, level = 0; corner < KARST_WATER_CORNERS; corner++) {
        if (!is_water_corner(surface, corner))
            continue;
        if (size - at >= 2) {
            level = ((level + bytes[at] + (bytes[at + 1] << 8) + 0x8000) & 0xffff) - 0x8000;
            at += 2;
        } else if (!is_level) {
            return false;
        }
        if (level >= WATER_TILE_HEIGHT)
            return false;
        surface->levels[corner] = (int16_t)level;
    }
    return at == size;
}

/* It tells whether `width` cells from (x, y) on have squares that lie flat at that level. */
static bool is_flat_run(const karst_water_surface *surface, int32_t x, int32_t y, int32_t width,
                        int32_t level)
{
    for (int32_t u = x; u < x + width; u++) {
        if (!has_square(surface, u, y))
            return false;
        const int16_t *at = &surface->levels[y * KARST_WATER_SIDE + u];
        if (at[0] != level || at[1] != level || at[KARST_WATER_SIDE] != level ||
            at[KARST_WATER_SIDE + 1] != level)
            return false;
    }
    return true;
}

/* `numbers` holds each corner's vertex plus 1, or 0 while it has none. */
static void add_water_corner(karst_water_mesh *water, const karst_water_surface *surface,
                             uint16_t *numbers, int32_t x, int32_t y)
{
    int32_t corner = y * KARST_WATER_SIDE + x;
    if (numbers[corner] == 0) {
        size_t vertex = water->mesh.vertex_count++;
        const uint16_t position[3] = {
            (uint16_t)(x * KARST_UNIT), (uint16_t)(y * KARST_UNIT),
            (uint16_t)(surface->levels[corner] + KARST_WATER_DROP * WATER_TILE_HEIGHT)};
        memcpy(&water->positions[3 * vertex], position, sizeof position);
        memcpy(&water->normals[3 * vertex], (const int16_t[3]){0, 0, INT16_MAX},
               3 * sizeof(int16_t));
        water->materials[vertex] = 0;
        numbers[corner] = (uint16_t)(vertex + 1);
    }
    water->indices[water->mesh.index_count++] = numbers[corner] - 1U;
}

/* It takes the square at (x, y) out of the surface, with as many as make one level rectangle. */
static void take_water_rectangle(karst_water_mesh *water, karst_water_surface *surface,
                                 uint16_t *numbers, int32_t x, int32_t y)
{
    int32_t level = surface->levels[y * KARST_WATER_SIDE + x], width = 1, depth = 1;
    if (is_flat_run(surface, x, y, 1, level)) {
        while (is_flat_run(surface, x + width, y, 1, level))
            width++;
        while (is_flat_run(surface, x, y + depth, width, level))
            depth++;
    }
    for (int32_t v = y; v < y + depth; v++)
        surface->rows[v] &= ~(UINT32_MAX >> (KARST_TILE_CELLS - width) << x);
    static const int32_t corners[6] = {0, 1, 3, 0, 3, 2};
    for (int32_t i = 0; i < 6; i++)
        add_water_corner(water, surface, numbers, x + corners[i] % 2 * width,
                         y + corners[i] / 2 * depth);
}

karst_status karst_water_unpack(const uint8_t *bytes, size_t size, karst_water_mesh *water)
{
    water->mesh = (karst_mesh){.positions = water->positions,
                               .normals = water->normals,
                               .materials = water->materials,
                               .indices = water->indices};
    if (size == 0)
        return KARST_OK;
    karst_water_surface surface;
    if (!unpack_water(bytes, size, &surface))
        return KARST_ERR_BAD_TILE;
    uint16_t numbers[KARST_WATER_CORNERS] = {0};
    for (int32_t y = 0; y < KARST_TILE_CELLS; y++) {
        for (int32_t x = 0; x < KARST_TILE_CELLS; x++) {
            if (has_square(&surface, x, y))
                take_water_rectangle(water, &surface, numbers, x, y);
        }
    }
    water->mesh.surface_vertex_count = water->mesh.vertex_count;
    water->mesh.surface_index_count = water->mesh.index_count;
    return KARST_OK;
}
