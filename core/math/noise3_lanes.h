/* Gradient noise on a lattice factors by axis: rows along x, then planes along y, then four
 * multiplies per sample along z. Each kernels_*.c includes this file after its `lanes`. */
#include "core/math/hash.h"

/* A row is what the lattice contributes along one of its lines, blended along x. */
typedef struct noise_row {
    lanes value, y_slope, z_slope;
} noise_row;

LANES_INLINE lanes weigh(lanes a, lanes a_weight, lanes b, lanes b_weight)
{
    return lanes_add(lanes_scale(a, a_weight), lanes_scale(b, b_weight));
}

/* Each lane hashes its own two lattice points, which is cheaper than sharing them by a gather. */
LANES_INLINE noise_row blend_row(const karst_noise_axis *along, int32_t x, uint32_t line_hash)
{
    uint32_t line = karst_mix32(line_hash);
    lanes next = lanes_of(KARST_HASH16_NEXT);
    lanes gradient[3][2];
    for (int side = 0; side < 2; side++) {
        lanes hash = lanes_xor(lanes_load(&along->short_hash[side][x]), lanes_of((int16_t)line));
        hash = lanes_wrapping_multiply(hash, lanes_of(KARST_HASH16_FIRST));
        hash = lanes_xor(lanes_xor(hash, lanes_high_byte(hash)), lanes_of((int16_t)(line >> 16)));
        gradient[0][side] = lanes_wrapping_multiply(hash, lanes_of(KARST_HASH16_SECOND));
        gradient[1][side] = lanes_wrapping_multiply(gradient[0][side], next);
        gradient[2][side] = lanes_wrapping_multiply(gradient[1][side], next);
    }
    lanes before = lanes_load(&along->value_weight[0][x]);
    lanes after = lanes_load(&along->value_weight[1][x]);
    return (noise_row){weigh(gradient[0][0], lanes_load(&along->slope_weight[0][x]), gradient[0][1],
                             lanes_load(&along->slope_weight[1][x])),
                       weigh(gradient[1][0], before, gradient[1][1], after),
                       weigh(gradient[2][0], before, gradient[2][1], after)};
}

/* A row's last vector spills into the next row, so the vectors go from last to first. */
LANES_FUNCTION void blend_plane(const karst_noise_pass *pass, const karst_box *box,
                                uint32_t plane_hash, int16_t *values, int16_t *slopes)
{
    const karst_noise_axis *along = &pass->axes[1];
    int32_t width = box->size[0];
    int32_t depth = box->size[1];
    for (int32_t x = (width - 1) / LANES * LANES; x >= 0; x -= LANES) {
        noise_row south = blend_row(pass->axes, x, along->hash[0][0] + plane_hash);
        noise_row north = blend_row(pass->axes, x, along->hash[1][0] + plane_hash);
        for (int32_t y = 0; y < depth; y++) {
            if (y > 0 && along->hash[0][y] != along->hash[0][y - 1]) {
                south = along->hash[0][y] == along->hash[1][y - 1]
                            ? north
                            : blend_row(pass->axes, x, along->hash[0][y] + plane_hash);
                north = blend_row(pass->axes, x, along->hash[1][y] + plane_hash);
            }
            lanes before = lanes_of(along->value_weight[0][y]);
            lanes after = lanes_of(along->value_weight[1][y]);
            lanes rise = weigh(south.y_slope, lanes_of(along->slope_weight[0][y]), north.y_slope,
                               lanes_of(along->slope_weight[1][y]));
            lanes_store(&values[y * width + x],
                        lanes_add(weigh(south.value, before, north.value, after), rise));
            lanes_store(&slopes[y * width + x], weigh(south.z_slope, before, north.z_slope, after));
        }
    }
}

/* `lower` says which of the pass's two planes lies below. The flags are constants once inlined. */
LANES_INLINE void blend_slice(const karst_noise_pass *pass, const karst_grid *grid, int32_t z,
                              int lower, bool replace, bool ridged)
{
    const karst_noise_axis *along = &pass->axes[2];
    lanes value_weight[2] = {lanes_of(along->value_weight[lower][z]),
                             lanes_of(along->value_weight[!lower][z])};
    lanes slope_weight[2] = {lanes_of(along->slope_weight[lower][z]),
                             lanes_of(along->slope_weight[!lower][z])};
    lanes lift = lanes_of(pass->lift);
    int16_t *slice = karst_grid_slice(grid, z);
    int32_t count = grid->stride;
    for (int32_t i = 0; i < count; i += LANES) {
        lanes noise = lanes_add(weigh(lanes_load(&pass->planes[0][0][i]), value_weight[0],
                                      lanes_load(&pass->planes[1][0][i]), value_weight[1]),
                                weigh(lanes_load(&pass->planes[0][1][i]), slope_weight[0],
                                      lanes_load(&pass->planes[1][1][i]), slope_weight[1]));
        if (ridged)
            noise = lanes_add(lift, lanes_negative_magnitude(noise));
        lanes_store(&slice[i], replace ? noise : lanes_add(lanes_load(&slice[i]), noise));
    }
}

LANES_FUNCTION void noise_pass(karst_noise_pass *pass, const karst_grid *grid)
{
    const karst_noise_axis *along = &pass->axes[2];
    int lower = 0;
    for (int32_t z = 0; z < grid->box.size[2]; z++) {
        if (z == 0 || along->hash[0][z] != along->hash[0][z - 1]) {
            lower = !lower;
            if (z == 0 || along->hash[0][z] != along->hash[1][z - 1])
                blend_plane(pass, &grid->box, along->hash[0][z], pass->planes[lower][0],
                            pass->planes[lower][1]);
            blend_plane(pass, &grid->box, along->hash[1][z], pass->planes[!lower][0],
                        pass->planes[!lower][1]);
        }
        if (pass->ridged)
            blend_slice(pass, grid, z, lower, pass->replace, true);
        else if (pass->replace)
            blend_slice(pass, grid, z, lower, true, false);
        else
            blend_slice(pass, grid, z, lower, false, false);
    }
}
