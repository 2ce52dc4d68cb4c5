#include "tests/support/mesh_gap.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/numbers.h"
#include "tests/support/triple.h"

enum {
    BIN_WIDTH = 2 * KARST_UNIT,
    BINS_SIDE = KARST_TILE_CELLS * KARST_UNIT / BIN_WIDTH + 1,
    BINS = BINS_SIDE * BINS_SIDE * BINS_SIDE,
    SAMPLE_STEP = KARST_UNIT / 4
};

static triple corner_at(const karst_mesh *mesh, uint32_t index)
{
    const uint16_t *at = &mesh->positions[3 * (size_t)mesh->indices[index]];
    return (triple){at[0], at[1], at[2]};
}

static double squared_distance(const karst_mesh *mesh, uint32_t first, triple point)
{
    triple a = corner_at(mesh, first);
    triple normal =
        cross(minus(corner_at(mesh, first + 1), a), minus(corner_at(mesh, first + 2), a));
    double to_rim = INFINITY;
    bool is_over = dot(normal, normal) > 0;
    for (uint32_t k = 0; k < 3; k++) {
        triple start = corner_at(mesh, first + k);
        triple side = minus(corner_at(mesh, first + (k + 1) % 3), start);
        triple way = minus(point, start);
        double share = dot(way, side) / dot(side, side);
        triple gap = step(way, side, share < 0 ? 0 : share > 1 ? -1 : -share);
        to_rim = dot(gap, gap) < to_rim ? dot(gap, gap) : to_rim;
        is_over &= dot(cross(side, way), normal) >= 0;
    }
    double height = dot(minus(point, a), normal);
    return is_over ? height * height / dot(normal, normal) : to_rim;
}

/* A bin lists each triangle whose box comes within a cell of it. */
static void add_to_bins(karst_buffer *bins, const karst_mesh *mesh, uint32_t first)
{
    int64_t low[3] = {BINS_SIDE, BINS_SIDE, BINS_SIDE}, high[3] = {0};
    for (size_t i = 0; i < 9; i++) {
        int64_t at = mesh->positions[3 * (size_t)mesh->indices[first + i / 3] + i % 3];
        low[i % 3] = karst_lesser(low[i % 3], (at - KARST_UNIT) / BIN_WIDTH);
        high[i % 3] = karst_greater(high[i % 3], (at + KARST_UNIT) / BIN_WIDTH);
    }
    for (int64_t z = low[2]; z <= high[2]; z++)
        for (int64_t y = low[1]; y <= high[1]; y++)
            for (int64_t x = low[0]; x <= high[0]; x++)
                if (!karst_buffer_append(&bins[(z * BINS_SIDE + y) * BINS_SIDE + x], &first,
                                         sizeof first))
                    abort();
}

/* It looks no further once the point is known to be within `enough`. `hint` is the triangle that
 * was nearest to the last point. Distances are squared. */
static double distance_to(const karst_buffer *bins, const karst_mesh *mesh, triple point,
                          double enough, uint32_t *hint)
{
    int x = (int)point.x / BIN_WIDTH, y = (int)point.y / BIN_WIDTH, z = (int)point.z / BIN_WIDTH;
    const karst_buffer *bin = &bins[(z * BINS_SIDE + y) * BINS_SIDE + x];
    const uint32_t *listed = (const void *)bin->bytes;
    double least = squared_distance(mesh, *hint, point);
    for (size_t i = 0; i < bin->size / sizeof *listed && least > enough; i++) {
        double distance = squared_distance(mesh, listed[i], point);
        if (distance < least) {
            least = distance;
            *hint = listed[i];
        }
    }
    return least;
}

double mesh_gap(const karst_mesh *from, const karst_mesh *to)
{
    if (to->surface_index_count == 0)
        return from->surface_index_count ? KARST_UNIT : 0;
    static karst_buffer bins[BINS];
    for (size_t i = 0; i < BINS; i++)
        bins[i].size = 0;
    for (uint32_t first = 0; first < to->surface_index_count; first += 3)
        add_to_bins(bins, to, first);
    double most = 0;
    uint32_t hint = 0;
    for (uint32_t first = 0; first < from->surface_index_count; first += 3) {
        triple a = corner_at(from, first);
        triple u = minus(corner_at(from, first + 1), a);
        triple v = minus(corner_at(from, first + 2), a);
        int steps = (int)(sqrt(fmax(dot(u, u), dot(v, v))) / SAMPLE_STEP) + 1;
        for (int i = 0; i <= steps; i++) {
            for (int j = 0; i + j <= steps; j++) {
                triple point = step(step(a, u, (double)i / steps), v, (double)j / steps);
                most = fmax(most, distance_to(bins, to, point, most, &hint));
            }
        }
    }
    return fmin(sqrt(most), KARST_UNIT);
}
