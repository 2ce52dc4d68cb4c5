// meshoptimizer and zstd on Karst's own meshes, at Karst's precision. It is spared the materials,
// the hash, and packing and unpacking its normals.
#include <meshoptimizer.h>
#include <zstd.h>

#include <vector>

#include "tests/bench/native/bench.h"

namespace
{

constexpr int LEVEL = 1; // As Karst's.

struct Vertex {
    uint16_t position[3];
    int8_t normal[2];
};

struct Stream {
    std::vector<uint8_t> bytes;
    size_t size;
};

std::vector<Vertex> inputs[BENCH_TILES_MAX];
Stream index_streams[BENCH_TILES_MAX], vertex_streams[BENCH_TILES_MAX];

// Room for the largest tile, so that no stage allocates.
std::vector<Vertex> vertices;
std::vector<uint32_t> indices;
std::vector<uint8_t> encoded;

template <typename T> void make_room(std::vector<T> &buffer, size_t count)
{
    buffer.resize(std::max(buffer.size(), count));
}

bool compress(size_t size, Stream &out)
{
    static ZSTD_CCtx *const context = ZSTD_createCCtx();
    out.size =
        ZSTD_compressCCtx(context, out.bytes.data(), out.bytes.size(), encoded.data(), size, LEVEL);
    return size > 0 && !ZSTD_isError(out.size);
}

size_t decompress(const Stream &in)
{
    static ZSTD_DCtx *const context = ZSTD_createDCtx();
    size_t size =
        ZSTD_decompressDCtx(context, encoded.data(), encoded.size(), in.bytes.data(), in.size);
    return ZSTD_isError(size) ? 0 : size;
}

Vertex vertex_of(const uint16_t *position, const int16_t *normal)
{
    const float unit = INT16_MAX;
    const float direction[4] = {normal[0] / unit, normal[1] / unit, normal[2] / unit, 0};
    int8_t folded[4];
    meshopt_encodeFilterOct(folded, 1, sizeof folded, 8, direction);
    return {{position[0], position[1], position[2]}, {folded[0], folded[1]}};
}

size_t encode(const bench_tile *tile, const Vertex *points, const uint32_t *corners)
{
    Stream &index_stream = index_streams[tile->index];
    Stream &vertex_stream = vertex_streams[tile->index];
    size_t size =
        meshopt_encodeIndexBuffer(encoded.data(), encoded.size(), corners, tile->mesh.index_count);
    if (!compress(size, index_stream))
        return 0;
    size = meshopt_encodeVertexBuffer(encoded.data(), encoded.size(), points,
                                      tile->mesh.vertex_count, sizeof(Vertex));
    return compress(size, vertex_stream) ? index_stream.size + vertex_stream.size : 0;
}

} // namespace

// Run once, before the others.
BENCH_STAGE(meshopt_prepare)
{
    const karst_mesh &mesh = tile->mesh;
    for (size_t i = 0; i < mesh.vertex_count; i++)
        inputs[tile->index].push_back(vertex_of(mesh.positions + 3 * i, mesh.normals + 3 * i));
    size_t bound = std::max(meshopt_encodeIndexBufferBound(mesh.index_count, mesh.vertex_count),
                            meshopt_encodeVertexBufferBound(mesh.vertex_count, sizeof(Vertex)));
    make_room(vertices, mesh.vertex_count);
    make_room(indices, mesh.index_count);
    make_room(encoded, bound);
    make_room(index_streams[tile->index].bytes, ZSTD_compressBound(bound));
    make_room(vertex_streams[tile->index].bytes, ZSTD_compressBound(bound));
    meshopt_encodeIndexVersion(1);
    return mesh.vertex_count;
}

// The quickest way: the mesh in the order that it has.
BENCH_STAGE(meshopt_encode)
{
    return encode(tile, inputs[tile->index].data(), tile->mesh.indices);
}

// The smallest way, with the reorderings that its manual recommends for size.
BENCH_STAGE(meshopt_reorder_and_encode)
{
    const karst_mesh &mesh = tile->mesh;
    meshopt_optimizeVertexCacheStrip(indices.data(), mesh.indices, mesh.index_count,
                                     mesh.vertex_count);
    meshopt_optimizeVertexFetch(vertices.data(), indices.data(), mesh.index_count,
                                inputs[tile->index].data(), mesh.vertex_count, sizeof(Vertex));
    return encode(tile, vertices.data(), indices.data());
}

// Of what was encoded last.
BENCH_STAGE(meshopt_decode)
{
    const karst_mesh &mesh = tile->mesh;
    size_t size = decompress(index_streams[tile->index]);
    if (meshopt_decodeIndexBuffer(indices.data(), mesh.index_count, sizeof(uint32_t),
                                  encoded.data(), size) != 0)
        return 0;
    size = decompress(vertex_streams[tile->index]);
    if (meshopt_decodeVertexBuffer(vertices.data(), mesh.vertex_count, sizeof(Vertex),
                                   encoded.data(), size) != 0)
        return 0;
    return mesh.index_count / 3;
}
