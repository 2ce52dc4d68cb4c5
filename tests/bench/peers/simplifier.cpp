// Karst's simplifier beside meshoptimizer's, each with the tile's border locked. meshoptimizer is
// spared the conversion to floats, the materials, and dropping the vertices that it leaves unused.
#include <meshoptimizer.h>

#include <algorithm>
#include <vector>

#include "core/karst_finish.h"
#include "tests/bench/native/bench.h"
extern "C" {
#include "tests/support/mesh_gap.h"
}

namespace
{

constexpr size_t STRIDE = 3 * sizeof(float);

std::vector<float> positions[BENCH_TILES_MAX];
std::vector<uint32_t> indices;
std::vector<uint8_t> room;
uint32_t asked_error;
double worst_gap;

karst_mesh by_karst(const bench_tile *tile)
{
    karst_finish finish = {0, asked_error};
    karst_finished_mesh finished;
    room.resize(std::max(room.size(), karst_finish_size(&tile->mesh, &finish)));
    karst_finish_mesh(room.data(), room.size(), &tile->mesh, &finish, &finished);
    return finished.mesh;
}

karst_mesh by_meshoptimizer(const bench_tile *tile)
{
    karst_mesh mesh = tile->mesh;
    std::vector<float> &floats = positions[tile->index];
    if (floats.empty())
        floats.assign(mesh.positions, mesh.positions + 3 * mesh.vertex_count);
    indices.resize(std::max<size_t>(indices.size(), mesh.index_count));
    float error = asked_error / meshopt_simplifyScale(floats.data(), mesh.vertex_count, STRIDE);
    mesh.index_count = mesh.surface_index_count =
        meshopt_simplify(indices.data(), mesh.indices, mesh.index_count, floats.data(),
                         mesh.vertex_count, STRIDE, 0, error, meshopt_SimplifyLockBorder, nullptr);
    mesh.indices = indices.data();
    return mesh;
}

size_t measure(const karst_mesh &full, const karst_mesh &simple)
{
    worst_gap = std::max({worst_gap, mesh_gap(&full, &simple), mesh_gap(&simple, &full)});
    return 1;
}

} // namespace

// It sets the error that both are asked for, in 1/256 cell, and forgets the worst gap.
BENCH_API void bench_ask_error(uint32_t error)
{
    asked_error = error;
    worst_gap = 0;
}

// It gives the greatest error that the two stages of gaps have measured since, either way.
BENCH_API double bench_worst_gap()
{
    return worst_gap;
}

BENCH_STAGE(karst_simplify)
{
    return by_karst(tile).index_count / 3;
}

BENCH_STAGE(meshopt_simplify)
{
    return by_meshoptimizer(tile).index_count / 3;
}

BENCH_STAGE(karst_simplify_gap)
{
    return measure(tile->mesh, by_karst(tile));
}

BENCH_STAGE(meshopt_simplify_gap)
{
    return measure(tile->mesh, by_meshoptimizer(tile));
}
