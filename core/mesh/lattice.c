#include "core/mesh/lattice.h"

#include "core/math/fixed.h"

#include "cube_cases.h"

uint8_t *karst_bits_take(karst_scratch *scratch)
{
    enum {
        SIZE = KARST_BIT_BYTES + 2 * KARST_BITS_MARGIN
    };
    uint8_t *bits = memset(KARST_TAKE(scratch, uint8_t, SIZE), 0, SIZE);
    return bits + KARST_BITS_MARGIN;
}

/* Each bit becomes the parity of all changes up to it. */
void karst_accumulate_changes(uint8_t *bits)
{
    uint64_t carry = 0;
    for (uint8_t *at = bits; at <= bits + KARST_POINTS / 8; at += 8) {
        uint64_t word = karst_load_le64(at);
        for (int shift = 1; shift < 64; shift *= 2)
            word ^= word << shift;
        karst_store_le64(at, word ^ carry);
        carry ^= 0 - (word >> 63);
    }
}

/* It writes eight positions whatever the byte holds, and returns the end of those that count. */
KARST_INLINE uint16_t *list_byte(uint8_t byte, int32_t base, uint16_t *restrict list)
{
    KARST_KEEP_LOOP
    for (int k = 0; k < 8; k++)
        list[k] = (uint16_t)((uint16_t)base + byte_bits[byte][k]);
    return list + byte_bit_counts[byte];
}

/* A loop over each word's bits would end at a different count each time, and the processor would
 * guess wrong. So a table lists a byte's bits at once: first to find the bytes that are not empty,
 * then within those. */
KARST_VECTORIZED(list_bits, (const uint8_t *restrict bits, uint16_t *restrict list, int32_t *count),
                 (bits, list, count))
{
    const uint64_t low_bits = UINT64_C(0x7f7f7f7f7f7f7f7f);
    uint8_t busy_masks[KARST_BIT_WORDS];
    for (int32_t i = 0; i < KARST_BIT_WORDS; i++) {
        uint64_t word = karst_word(bits, i);
        uint64_t busy = (((word & low_bits) + low_bits) | word) & ~low_bits;
        busy |= busy << 7;
        busy |= busy << 14;
        busy_masks[i] = (uint8_t)((busy | busy << 28) >> 56);
    }
    uint16_t busy_bytes[KARST_BIT_BYTES];
    uint16_t *busy_end = busy_bytes;
    for (int32_t i = 0; i < KARST_BIT_WORDS; i++)
        busy_end = list_byte(busy_masks[i], i * 8, busy_end);
    uint16_t *end = list;
    for (const uint16_t *at = busy_bytes; at < busy_end; at++)
        end = list_byte(bits[*at], *at * 8, end);
    *count = (int32_t)(end - list);
}

int32_t karst_list_bits(karst_isa isa, const uint8_t *bits, uint16_t *list)
{
    int32_t count = 0;
    list_bits[isa](bits, list, &count);
    memset(list + count, 0, KARST_LIST_SLACK * sizeof *list);
    return count;
}

KARST_VECTORIZED(mark_edges, (const uint8_t *restrict signs, uint8_t *restrict crossed),
                 (signs, crossed))
{
    for (int32_t i = 0; i < KARST_BIT_WORDS; i++) {
        uint64_t here = karst_word(signs, i);
        for (int axis = 0; axis < 3; axis++)
            karst_set_word(crossed, axis * KARST_BIT_WORDS + i,
                           (here ^ karst_bits_shifted(signs, i, karst_point_step(axis))) &
                               inner_points[axis][i]);
    }
}

karst_edges karst_find_edges(karst_scratch *scratch, const uint8_t *signs)
{
    size_t start = scratch->used;
    karst_edges edges = {KARST_TAKE(scratch, uint16_t, KARST_EDGES_MAX + KARST_LIST_SLACK), {0}};
    uint8_t *crossed = KARST_TAKE(scratch, uint8_t, 3 * KARST_BIT_BYTES);
    mark_edges[scratch->isa](signs, crossed);
    for (int axis = 0; axis < 3; axis++)
        edges.first[axis + 1] =
            edges.first[axis] + karst_list_bits(scratch->isa,
                                                crossed + (ptrdiff_t)axis * KARST_BIT_BYTES,
                                                edges.points + edges.first[axis]);
    scratch->used = start; /* Only what the list needs is kept. */
    edges.points = KARST_TAKE(scratch, uint16_t, edges.first[3] + KARST_LIST_SLACK);
    return edges;
}

KARST_VECTORIZED(mark_cells, (const uint8_t *restrict signs, uint8_t *restrict mixed),
                 (signs, mixed))
{
    for (int32_t i = 0; i < KARST_BIT_WORDS; i++) {
        uint64_t here = karst_word(signs, i);
        uint64_t differs = 0;
        for (int corner = 1; corner < 8; corner++)
            differs |=
                here ^ karst_bits_shifted(signs, i,
                                          (corner & 1) + (corner >> 1 & 1) * KARST_POINTS_SIDE +
                                              (corner >> 2) * KARST_POINTS_SLICE);
        karst_set_word(mixed, i,
                       differs & inner_points[0][i] & inner_points[1][i] & inner_points[2][i]);
    }
}

karst_cells karst_find_cells(karst_scratch *scratch, const uint8_t *signs)
{
    uint8_t *mixed = KARST_TAKE(scratch, uint8_t, KARST_BIT_BYTES);
    uint16_t *points = KARST_TAKE(scratch, uint16_t, KARST_POINTS);
    mark_cells[scratch->isa](signs, mixed);
    return (karst_cells){points, karst_list_bits(scratch->isa, mixed, points)};
}

/* It gives the signs of a point, the next along x, and the two after them along y. */
KARST_INLINE uint32_t square_signs(const uint8_t *signs, uint32_t point)
{
    uint64_t bits = karst_load_le64(signs + point / 8) >> point % 8;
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

int32_t karst_cube_edges(uint32_t solid, uint8_t edges[KARST_CELL_INDICES])
{
    const uint16_t *row = cube_cases[solid];
    /* The count is never that large, but without the limit gcc warns of its own wide stores. */
    int32_t count = karst_min(row[KARST_CELL_INDICES - 1], KARST_CELL_INDICES - 1);
    for (int32_t i = 0; i < count; i++) {
        int32_t place[3];
        karst_point_place(row[i] / 3, place);
        edges[i] = (uint8_t)(3 * (place[0] + 2 * place[1] + 4 * place[2]) + row[i] % 3);
    }
    return count;
}
