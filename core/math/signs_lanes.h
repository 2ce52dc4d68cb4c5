/* This kernel turns a brick's signs into bits. Each kernels_*.c includes it after its
 * `negative_bits32`. */
#include "core/math/bytes.h"

LANES_FUNCTION void brick_signs(const int16_t *brick, uint8_t *signs)
{
    enum {
        SIDE = KARST_BRICK_SIDE,
        ROW_BITS = KARST_TILE_CELLS + 1
    };
    uint64_t pending = 0;
    unsigned pending_count = 0;
    for (int z = 1; z <= ROW_BITS; z++) {
        for (int y = 1; y <= ROW_BITS; y++) {
            const int16_t *row = &brick[(z * SIDE + y) * SIDE + 1];
            uint64_t bits = negative_bits32(row) | (uint64_t)(row[KARST_TILE_CELLS] < 0) << 32;
            pending |= bits << pending_count;
            karst_store_le64(signs, pending);
            pending_count += ROW_BITS;
            signs += pending_count / 8;
            pending >>= pending_count & ~7U;
            pending_count %= 8;
        }
    }
}
