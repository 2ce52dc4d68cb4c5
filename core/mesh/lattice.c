#include "core/mesh/lattice.h"

#include "cube_cases.h"

uint8_t *karst_bits_take(karst_scratch *scratch)
{
    enum {
        SIZE = KARST_BIT_WORDS * 8 + 2 * KARST_BITS_MARGIN
    };
    uint8_t *bits = memset(KARST_TAKE(scratch, uint8_t, SIZE), 0, SIZE);
    return bits + KARST_BITS_MARGIN;
}

/* A loop per word would end at a different count each time, and the processor would guess wrong.
 * So empty words are dropped without a branch, and the others write four positions at a time. */
KARST_VECTORIZED(list_bits, (const uint64_t *words, uint16_t *list, int32_t *count),
                 (words, list, count))
{
    uint16_t busy[KARST_BIT_WORDS];
    int32_t busy_count = 0;
    for (int32_t i = 0; i < KARST_BIT_WORDS; i++) {
        busy[busy_count] = (uint16_t)i;
        busy_count += words[i] != 0;
    }
    uint16_t *end = list;
    for (int32_t i = 0; i < busy_count; i++) {
        uint64_t word = words[busy[i]];
        int32_t base = busy[i] * 64;
        uint16_t *at = end;
        end += karst_count_bits(word);
        do {
            for (int k = 0; k < 4; k++, word &= word - 1)
                *at++ = (uint16_t)(base + karst_lowest_bit(word));
        } while (word);
    }
    *count = (int32_t)(end - list);
}

int32_t karst_list_bits(karst_isa isa, const uint64_t *words, uint16_t *list)
{
    int32_t count = 0;
    list_bits[isa](words, list, &count);
    memset(list + count, 0, KARST_LIST_SLACK * sizeof *list);
    return count;
}

KARST_VECTORIZED(mark_edges, (const uint8_t *restrict signs, uint64_t *restrict crossed),
                 (signs, crossed))
{
    for (int32_t i = 0; i < KARST_BIT_WORDS; i++) {
        uint64_t here = karst_load64(signs + (ptrdiff_t)i * 8);
        for (int axis = 0; axis < 3; axis++)
            crossed[axis * KARST_BIT_WORDS + i] =
                (here ^ karst_bits_shifted(signs, i, karst_point_step(axis))) &
                inner_points[axis][i];
    }
}

karst_edges karst_find_edges(karst_scratch *scratch, const uint8_t *signs)
{
    size_t start = scratch->used;
    karst_edges edges = {KARST_TAKE(scratch, uint16_t, KARST_EDGES_MAX + KARST_LIST_SLACK), {0}};
    uint64_t *crossed = KARST_TAKE(scratch, uint64_t, 3 * KARST_BIT_WORDS);
    mark_edges[scratch->isa](signs, crossed);
    for (int axis = 0; axis < 3; axis++)
        edges.first[axis + 1] =
            edges.first[axis] + karst_list_bits(scratch->isa,
                                                crossed + (ptrdiff_t)axis * KARST_BIT_WORDS,
                                                edges.points + edges.first[axis]);
    scratch->used = start; /* Keep only what the list needs. */
    edges.points = KARST_TAKE(scratch, uint16_t, edges.first[3] + KARST_LIST_SLACK);
    return edges;
}

KARST_VECTORIZED(mark_cells, (const uint8_t *restrict signs, uint64_t *restrict mixed),
                 (signs, mixed))
{
    for (int32_t i = 0; i < KARST_BIT_WORDS; i++) {
        uint64_t here = karst_load64(signs + (ptrdiff_t)i * 8);
        uint64_t differs = 0;
        for (int corner = 1; corner < 8; corner++)
            differs |=
                here ^ karst_bits_shifted(signs, i,
                                          (corner & 1) + (corner >> 1 & 1) * KARST_POINTS_SIDE +
                                              (corner >> 2) * KARST_POINTS_SLICE);
        mixed[i] = differs & inner_points[0][i] & inner_points[1][i] & inner_points[2][i];
    }
}

karst_cells karst_find_cells(karst_scratch *scratch, const uint8_t *signs)
{
    uint64_t *mixed = KARST_TAKE(scratch, uint64_t, KARST_BIT_WORDS);
    uint16_t *points = KARST_TAKE(scratch, uint16_t, KARST_POINTS);
    mark_cells[scratch->isa](signs, mixed);
    return (karst_cells){points, karst_list_bits(scratch->isa, mixed, points)};
}

/* The signs of a point, the next along x, and the two after them along y. */
KARST_INLINE uint32_t square_signs(const uint8_t *signs, uint32_t point)
{
    uint64_t bits = karst_load64(signs + point / 8) >> point % 8;
    return (uint32_t)((bits & 3) | (bits >> (KARST_POINTS_SIDE - 2) & 12));
}

/* Every cell writes a whole row of the table and keeps what it needs, so nothing branches. */
KARST_VECTORIZED(list_edges,
                 (const uint8_t *restrict signs, karst_cells cells, uint32_t *restrict edges,
                  uint32_t *count),
                 (signs, cells, edges, count))
{
    size_t end = 0;
    for (int32_t i = 0; i < cells.count; i++) {
        uint32_t point = cells.points[i];
        const uint16_t *row = cube_cases[square_signs(signs, point) |
                                         square_signs(signs, point + KARST_POINTS_SLICE) << 4];
        KARST_KEEP_LOOP
        for (size_t k = 0; k < KARST_CELL_INDICES; k++)
            edges[end + k] = 3 * point + row[k];
        end += row[KARST_CELL_INDICES - 1];
    }
    *count = (uint32_t)end;
}

uint32_t karst_march(karst_isa isa, const uint8_t *signs, karst_cells cells,
                     const uint32_t *vertex_of, uint32_t *indices)
{
    uint32_t count = 0;
    list_edges[isa](signs, cells, indices, &count);
    for (uint32_t *at = indices; at < indices + count; at += 3) {
        at[0] = vertex_of[at[0]];
        at[1] = vertex_of[at[1]];
        at[2] = vertex_of[at[2]];
    }
    return count;
}
