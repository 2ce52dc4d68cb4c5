// Draco on Karst's own meshes, at Karst's precision: whole 1/256 cells, and 8-bit octahedral
// normals. It is spared the materials, the hash, and turning its positions into floats.
#include <draco/compression/decode.h>
#include <draco/compression/encode.h>

#include "tests/bench/native/bench.h"

namespace
{

using Attribute = draco::GeometryAttribute;

constexpr int POSITION_BITS = 14; // Positions run from 0 to 8192, both included.
constexpr int NORMAL_BITS = 8;

std::unique_ptr<draco::Mesh> meshes[BENCH_TILES_MAX];
draco::EncoderBuffer encoded[BENCH_TILES_MAX];
int speed;

template <typename T>
void add_attribute(draco::Mesh &mesh, Attribute::Type type, const T *values, float unit)
{
    Attribute layout;
    layout.Init(type, nullptr, 3, draco::DT_FLOAT32, false, 3 * sizeof(float), 0);
    draco::PointAttribute *added =
        mesh.attribute(mesh.AddAttribute(layout, true, mesh.num_points()));
    for (uint32_t i = 0; i < mesh.num_points(); i++, values += 3) {
        const float value[] = {values[0] / unit, values[1] / unit, values[2] / unit};
        added->SetAttributeValue(draco::AttributeValueIndex(i), value);
    }
}

} // namespace

// From 0, the slowest, to 10.
BENCH_API void bench_draco_set_speed(int chosen)
{
    speed = chosen;
}

// One of these two runs before the others. This one leaves out the normals.
BENCH_STAGE(draco_prepare_bare)
{
    const karst_mesh &from = tile->mesh;
    meshes[tile->index] = std::make_unique<draco::Mesh>();
    draco::Mesh &mesh = *meshes[tile->index];
    mesh.set_num_points(from.vertex_count);
    add_attribute(mesh, Attribute::POSITION, from.positions, 1);
    for (const uint32_t *at = from.indices; at < from.indices + from.index_count; at += 3)
        mesh.AddFace(
            {draco::PointIndex(at[0]), draco::PointIndex(at[1]), draco::PointIndex(at[2])});
    return mesh.num_faces();
}

BENCH_STAGE(draco_prepare)
{
    size_t faces = bench_draco_prepare_bare(tile);
    add_attribute(*meshes[tile->index], Attribute::NORMAL, tile->mesh.normals, INT16_MAX);
    return faces;
}

BENCH_STAGE(draco_encode)
{
    const float origin[3] = {};
    draco::Encoder encoder;
    encoder.SetSpeedOptions(speed, speed);
    encoder.SetAttributeExplicitQuantization(Attribute::POSITION, POSITION_BITS, 3, origin,
                                             (1 << POSITION_BITS) - 1);
    encoder.SetAttributeQuantization(Attribute::NORMAL, NORMAL_BITS);
    draco::EncoderBuffer &out = encoded[tile->index];
    out.Clear();
    return encoder.EncodeMeshToBuffer(*meshes[tile->index], &out).ok() ? out.size() : 0;
}

BENCH_STAGE(draco_decode)
{
    draco::DecoderBuffer in;
    in.Init(encoded[tile->index].data(), encoded[tile->index].size());
    draco::Decoder decoder;
    decoder.SetSkipAttributeTransform(Attribute::POSITION);
    draco::Mesh mesh;
    return decoder.DecodeBufferToGeometry(&in, &mesh).ok() ? mesh.num_faces() : 0;
}
