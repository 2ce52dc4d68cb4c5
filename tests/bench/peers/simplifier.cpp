// Karst's simplifier beside meshoptimizer's. Each takes the decoded tile, keeps its border, and
// drops the vertices that it leaves unused. meshoptimizer is spared the materials.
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

std::vector<float> floats;
std::vector<uint32_t> indices, remap;
std::vector<uint16_t> positions;
std::vector<int16_t> normals;
std::vector<uint8_t> room;
uint32_t asked_error;
double worst_gap, enough_gap;

template <typename T> void grow(std::vector<T> &items, size_t count)
{
    items.resize(std::max(items.size(), count));
}

karst_mesh by_karst(const bench_tile *tile)
{
    karst_finish finish = {0, asked_error};
    karst_finished_mesh finished;
    grow(room, karst_finish_size(&tile->mesh, &finish));
    karst_finish_mesh(room.data(), room.size(), bench_scratch(), &tile->mesh, &finish, &finished);
    return finished.mesh;
}

karst_mesh by_meshoptimizer(const bench_tile *tile)
{
    karst_mesh mesh = tile->mesh;
    floats.assign(mesh.positions, mesh.positions + 3 * mesh.vertex_count);
    grow(indices, mesh.index_count);
    grow(remap, mesh.vertex_count);
    grow(positions, floats.size());
    grow(normals, floats.size());
    float error = asked_error / meshopt_simplifyScale(floats.data(), mesh.vertex_count, STRIDE);
    mesh.index_count = mesh.surface_index_count =
        meshopt_simplify(indices.data(), mesh.indices, mesh.index_count, floats.data(),
                         mesh.vertex_count, STRIDE, 0, error, meshopt_SimplifyLockBorder, nullptr);
    size_t kept = meshopt_optimizeVertexFetchRemap(remap.data(), indices.data(), mesh.index_count,
                                                   mesh.vertex_count);
    meshopt_remapIndexBuffer(indices.data(), indices.data(), mesh.index_count, remap.data());
    meshopt_remapVertexBuffer(positions.data(), mesh.positions, mesh.vertex_count,
                              3 * sizeof(uint16_t), remap.data());
    meshopt_remapVertexBuffer(normals.data(), mesh.normals, mesh.vertex_count, 3 * sizeof(int16_t),
                              remap.data());
    mesh.indices = indices.data();
    mesh.positions = positions.data();
    mesh.normals = normals.data();
    mesh.vertex_count = mesh.surface_vertex_count = kept;
    return mesh;
}

size_t measure(const bench_tile *tile, karst_mesh (*simplify)(const bench_tile *))
{
    if (worst_gap <= enough_gap) {
        karst_mesh simple = simplify(tile);
        worst_gap =
            std::max({worst_gap, mesh_gap(&tile->mesh, &simple), mesh_gap(&simple, &tile->mesh)});
    }
    return 1;
}

} // namespace

// It sets the error that both are asked for, in 1/256 cell, and forgets the worst gap. Once a gap
// is over `enough`, no more tiles are measured.
BENCH_API void bench_ask_error(uint32_t error, uint32_t enough)
{
    enough_gap = enough;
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
    return measure(tile, by_karst);
}

BENCH_STAGE(meshopt_simplify_gap)
{
    return measure(tile, by_meshoptimizer);
}
