#include "runtime/views/dents.h"

enum {
    SIDE = KARST_TILE_CELLS
};

/* These are lattice points of a box, with a word for each z and y, and a bit for each x. A margin
 * of empty words lies around them. */
typedef uint32_t points[SIDE + 2][SIDE + 2];

/* Returns a bit for each of `count` lattice points from x on that lies in air. */
static uint32_t air_along(karstd_occupancy_reader *reader, int32_t x, int32_t y, int32_t z,
                          int32_t count)
{
    uint64_t rock = 0;
    for (int32_t i = 0; i * SIDE < (x & 31) + count; i++) {
        const uint32_t *rows =
            karstd_occupancy_read(reader, (karst_tile_key){0, (x >> 5) + i, y >> 5, z >> 5});
        rock |= rows ? (uint64_t)rows[(z & 31) * SIDE + (y & 31)] << i * SIDE : 0;
    }
    return (uint32_t)(~rock >> (x & 31) & ((UINT64_C(1) << count) - 1));
}

/* Moves the points of `air` that touch those of `reached` over there. Returns whether any moved. */
static bool spread(points air, points reached, const int32_t counts[3])
{
    uint32_t any = 0;
    for (int32_t z = 1; z <= counts[2]; z++) {
        for (int32_t y = 1; y <= counts[1]; y++) {
            uint32_t added =
                air[z][y] & (reached[z][y] << 1 | reached[z][y] >> 1 | reached[z][y - 1] |
                             reached[z][y + 1] | reached[z - 1][y] | reached[z + 1][y]);
            air[z][y] ^= added;
            reached[z][y] |= added;
            any |= added;
        }
    }
    return any != 0;
}

bool karstd_is_dent(karstd_occupancy_reader *reader, const karst_bounds *box)
{
    int32_t low[3], counts[3];
    for (int axis = 0; axis < 3; axis++) {
        if (box->high[axis] - box->low[axis] > SIDE - 3)
            return false;
        low[axis] = (int32_t)box->low[axis] - 1;
        counts[axis] = (int32_t)box->high[axis] - low[axis] + 1;
    }
    points air = {{0}}, reached = {{0}};
    bool has_start = false;
    for (int32_t z = 1; z <= counts[2]; z++) {
        for (int32_t y = 1; y <= counts[1]; y++) {
            uint32_t row = air_along(reader, low[0], low[1] + y - 1, low[2] + z - 1, counts[0]);
            if (z > 1 && z < counts[2] && y > 1 && y < counts[1])
                row &= 1 | UINT32_C(1) << (counts[0] - 1);
            reached[z][y] = has_start ? 0 : row & -row;
            air[z][y] = row ^ reached[z][y];
            has_start |= row != 0;
        }
    }
    while (spread(air, reached, counts))
        continue;
    uint32_t left = 0;
    for (int32_t z = 1; z <= counts[2]; z++)
        for (int32_t y = 1; y <= counts[1]; y++)
            left |= air[z][y];
    return left == 0;
}
