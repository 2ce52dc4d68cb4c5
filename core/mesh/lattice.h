/* A tile's 33 x 33 x 33 signs are kept as one long row of bits, x fastest. A step along any axis is
 * a shift, so crossed edges and cells are found 64 at a time, and later work follows the surface
 * alone. */
#ifndef KARST_MESH_LATTICE_H
#define KARST_MESH_LATTICE_H

#include "core/math/bytes.h"
#include "core/scratch.h"

enum {
    KARST_POINTS_SIDE = KARST_TILE_CELLS + 1,
    KARST_POINTS_SLICE = KARST_POINTS_SIDE * KARST_POINTS_SIDE,
    KARST_POINTS = KARST_POINTS_SLICE * KARST_POINTS_SIDE,
    KARST_BIT_WORDS = 576, /* This is KARST_POINTS bits, in whole vectors. */
    KARST_BIT_BYTES = 8 * KARST_BIT_WORDS,
    /* This many zero bytes lie before and after, so that shifts need no checks. */
    KARST_BITS_MARGIN = 192,
    KARST_EDGES_MAX = 3 * KARST_TILE_CELLS * KARST_POINTS_SLICE,
    KARST_LIST_SLACK = 64 /* This many entries past the end of a list may be written and read. */
};

KARST_INLINE int32_t karst_point_step(int axis)
{
    static const int32_t steps[3] = {1, KARST_POINTS_SIDE, KARST_POINTS_SLICE};
    return steps[axis];
}

KARST_INLINE bool karst_bit(const uint8_t *bits, uint32_t index)
{
    return bits[index / 8] >> index % 8 & 1;
}

KARST_INLINE uint64_t karst_word(const uint8_t *bits, int32_t word)
{
    return karst_load_le64(bits + (ptrdiff_t)word * 8);
}

KARST_INLINE void karst_set_word(uint8_t *bits, int32_t word, uint64_t value)
{
    karst_store_le64(bits + (ptrdiff_t)word * 8, value);
}

/* It gives bits 64 * word + shift onward. */
KARST_INLINE uint64_t karst_bits_shifted(const uint8_t *bits, int32_t word, int32_t shift)
{
    const uint8_t *at = bits + (ptrdiff_t)word * 8 + (shift >> 3);
    return karst_load_le64(at) >> (shift & 7) | karst_load_le64(at + 1) << (8 - (shift & 7));
}

/* It gives a row of zero bits, with its margins. */
uint8_t *karst_bits_take(karst_scratch *scratch);

/* It turns a row of the points at which the sign changes into a row of signs. */
void karst_accumulate_changes(uint8_t *bits);

/* It appends the positions of a row's set bits, and returns how many. */
int32_t karst_list_bits(karst_isa isa, const uint8_t *bits, uint16_t *list);

/* These are the crossed edges, which are the mesh's vertices in their order: those along x, then y,
 * then z. */
typedef struct karst_edges {
    uint16_t *points; /* Each edge starts at this lattice point. */
    int32_t first[4]; /* These are the first edge of each axis, and then the count of all. */
} karst_edges;

karst_edges karst_find_edges(karst_scratch *scratch, const uint8_t *signs);

/* These are the cells that hold surface, by their lowest corner. */
typedef struct karst_cells {
    uint16_t *points;
    int32_t count;
} karst_cells;

karst_cells karst_find_cells(karst_scratch *scratch, const uint8_t *signs);

enum {
    KARST_CELL_INDICES = 16 /* One cell's triangles need room for this many. */
};

/* It marches the cubes and returns the number of indices. `vertex_of` holds each crossed edge's
 * vertex at 3 * point + axis. */
uint32_t karst_march(karst_isa isa, const uint8_t *signs, karst_cells cells,
                     const uint32_t *vertex_of, uint32_t *indices);

/* Given a bit for each solid corner, it writes one cell's triangles as 3 * corner + axis, and
 * returns the number of indices. */
int32_t karst_cube_edges(uint32_t solid, uint8_t edges[KARST_CELL_INDICES]);

/* It splits a point's index into x, y and z. The multiplications are exact divisions by 33. */
KARST_INLINE void karst_point_place(int32_t point, int32_t place[3])
{
    int32_t row = (int32_t)((uint32_t)point * 63551 >> 21);
    place[2] = (row * 1986) >> 16;
    place[1] = row - place[2] * KARST_POINTS_SIDE;
    place[0] = point - row * KARST_POINTS_SIDE;
}

/* It gives the mask of the tile's faces that an edge lies in. */
KARST_INLINE int32_t karst_edge_faces(int32_t point, int axis)
{
    int32_t place[3], mask = 0;
    karst_point_place(point, place);
    for (int a = 0; a < 3; a++)
        mask |= ((place[a] == 0) | (place[a] == KARST_TILE_CELLS) << 1) << 2 * a;
    return mask & ~(3 << 2 * axis);
}

#endif
