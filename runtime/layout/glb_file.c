#include "runtime/layout/glb_file.h"

#include <jansson.h>

#include "base/bytes.h"

/* These numbers are glTF's. */
enum {
    BYTE = 5120,
    UNSIGNED_BYTE,
    SHORT,
    UNSIGNED_SHORT,
    UNSIGNED_INT = 5125,
    FLOAT,
    TRIANGLES = 4,
    STRIP,
    FAN
};

enum {
    DEPTH_MAX = 256
};

typedef struct model {
    json_t *root;
    const uint8_t *binary;
    size_t binary_size;
    size_t work; /* It counts triangles, and one for each node or primitive without any. */
    karst_buffer *corners;
    karst_problem *problem;
} model;

static karst_status damaged(const model *in, const char *cause)
{
    return karst_fail(in->problem, KARST_ERR_BAD_LAYOUT, "the file is damaged: %s", cause);
}

static karst_status unsupported(const model *in, const char *what)
{
    return karst_fail(in->problem, KARST_ERR_UNSUPPORTED,
                      "it uses %s: export it as one .glb file without that", what);
}

static karst_status charge(model *in, size_t work)
{
    in->work += work;
    return in->work <= KARST_GLB_TRIANGLES_MAX
               ? KARST_OK
               : karst_fail(in->problem, KARST_ERR_TOO_LARGE,
                            "a mesh may have at most %d triangles", KARST_GLB_TRIANGLES_MAX);
}

/* What is no whole number from 0 up is given as one that is too large for any use. */
static uint64_t whole_number(const json_t *value, uint64_t fallback)
{
    double number = json_is_number(value) ? json_number_value(value) : -1;
    if (!value)
        return fallback;
    return number >= 0 && number < INT32_MAX ? (uint64_t)number : INT32_MAX;
}

static uint64_t member(const json_t *object, const char *key, uint64_t fallback)
{
    return whole_number(json_object_get(object, key), fallback);
}

/* It gives NULL if the file's list has no such entry. */
static json_t *entry_of(const model *in, const char *list, const json_t *index)
{
    return json_array_get(json_object_get(in->root, list), (size_t)whole_number(index, INT32_MAX));
}

/* ---- Transforms ---- */

/* It is three rows, each with its translation last. */
typedef struct transform {
    double rows[3][4];
} transform;

static const transform IDENTITY = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};

/* A compiler may not fuse this with a sum, which some processors would round differently. */
static double times(double a, double b)
{
    volatile double product = a * b;
    return product;
}

static double along_row(const double row[3], double x, double y, double z)
{
    return times(row[0], x) + times(row[1], y) + times(row[2], z);
}

static transform combine(const transform *outer, const transform *inner)
{
    transform both;
    for (int row = 0; row < 3; row++) {
        for (int i = 0; i < 4; i++)
            both.rows[row][i] = along_row(outer->rows[row], inner->rows[0][i], inner->rows[1][i],
                                          inner->rows[2][i]);
        both.rows[row][3] += outer->rows[row][3];
    }
    return both;
}

static bool is_mirror(const transform *by)
{
    const double *a = by->rows[1], *b = by->rows[2];
    return along_row(by->rows[0], times(a[1], b[2]) - times(a[2], b[1]),
                     times(a[2], b[0]) - times(a[0], b[2]),
                     times(a[0], b[1]) - times(a[1], b[0])) < 0;
}

static double part_of(const json_t *node, const char *key, int index, double fallback)
{
    const json_t *part = json_array_get(json_object_get(node, key), (size_t)index);
    return part ? json_number_value(part) : fallback;
}

static transform transform_of(const json_t *node)
{
    transform own;
    double q[4];
    for (int i = 0; i < 4; i++)
        q[i] = part_of(node, "rotation", i, i == 3);
    for (int i = 0; i < 3; i++) {
        int j = (i + 1) % 3, k = (i + 2) % 3;
        own.rows[i][i] = 1 - times(2, times(q[j], q[j]) + times(q[k], q[k]));
        own.rows[i][j] = times(2, times(q[i], q[j]) - times(q[k], q[3]));
        own.rows[i][k] = times(2, times(q[i], q[k]) + times(q[j], q[3]));
        own.rows[i][3] = part_of(node, "translation", i, 0);
        for (int column = 0; column < 4; column++) {
            double scale = column < 3 ? part_of(node, "scale", column, 1) : 1;
            own.rows[i][column] =
                part_of(node, "matrix", 4 * column + i, times(own.rows[i][column], scale));
        }
    }
    return own;
}

/* ---- Accessors ---- */

typedef struct accessor {
    const uint8_t *bytes;
    size_t count, stride, part_size;
    uint64_t type;
    bool normalized;
} accessor;

static karst_status open_accessor(const model *in, const json_t *index, size_t parts,
                                  accessor *opened)
{
    static const uint8_t sizes[] = {1, 1, 2, 2, 0, 4, 4};
    const json_t *own = entry_of(in, "accessors", index);
    const json_t *view = entry_of(in, "bufferViews", json_object_get(own, "bufferView"));
    const json_t *buffer = entry_of(in, "buffers", json_object_get(view, "buffer"));
    if (json_object_get(own, "sparse"))
        return unsupported(in, "sparse accessors");
    if (json_object_get(buffer, "uri"))
        return unsupported(in, "a buffer outside the file");
    const char *shape = json_string_value(json_object_get(own, "type"));
    uint64_t type = member(own, "componentType", 0);
    if (!buffer || member(view, "buffer", 0) != 0 || type < BYTE || type > FLOAT ||
        !sizes[type - BYTE] || !shape || strcmp(shape, parts == 3 ? "VEC3" : "SCALAR") != 0)
        return damaged(in, "an accessor is missing or of the wrong type");
    uint64_t size = parts * sizes[type - BYTE], count = member(own, "count", 0);
    uint64_t stride = member(view, "byteStride", size), offset = member(own, "byteOffset", 0);
    uint64_t start = member(view, "byteOffset", 0), length = member(view, "byteLength", 0);
    if (start + length > in->binary_size || stride < size ||
        offset + count * stride + size > length + stride || offset > length)
        return damaged(in, "an accessor reaches past its data");
    *opened = (accessor){in->binary + start + offset,
                         (size_t)count,
                         (size_t)stride,
                         sizes[type - BYTE],
                         type,
                         json_is_true(json_object_get(own, "normalized"))};
    return KARST_OK;
}

static uint32_t bits_at(const accessor *from, size_t index, size_t part)
{
    const uint8_t *at = from->bytes + index * from->stride + part * from->part_size;
    if (from->part_size == 1)
        return *at;
    return from->part_size == 2 ? karst_load16(at) : karst_load32(at);
}

/* Positions may be integers, in files that are quantized. */
static double number_at(const accessor *from, size_t index, size_t part)
{
    uint32_t bits = bits_at(from, index, part);
    if (from->type == FLOAT) {
        float number;
        memcpy(&number, &bits, sizeof number);
        return number;
    }
    double range = (double)(UINT64_C(1) << 8 * from->part_size), number = bits;
    bool is_signed = from->type == BYTE || from->type == SHORT;
    if (is_signed && number >= range / 2)
        number -= range;
    if (!from->normalized)
        return number;
    number /= (is_signed ? range / 2 : range) - 1;
    return number < -1 ? -1 : number;
}

/* ---- The scene ---- */

/* It gives the position in the list of vertices of a triangle's corner. */
static size_t corner_position(uint64_t mode, size_t triangle, size_t corner)
{
    if (mode == STRIP)
        return triangle + (triangle % 2 ? 2 - corner : corner);
    if (mode == FAN)
        return corner ? triangle + corner : 0;
    return 3 * triangle + corner;
}

/* Points and lines enclose nothing, and are left out. */
static karst_status read_primitive(model *in, const json_t *primitive, const transform *by)
{
    uint64_t mode = member(primitive, "mode", TRIANGLES);
    const json_t *position = json_object_get(json_object_get(primitive, "attributes"), "POSITION");
    const json_t *indexed = json_object_get(primitive, "indices");
    if (mode < TRIANGLES || mode > FAN || !position)
        return charge(in, 1);
    accessor vertices = {0}, indices = {0};
    if (open_accessor(in, position, 3, &vertices) != KARST_OK ||
        (indexed && open_accessor(in, indexed, 1, &indices) != KARST_OK))
        return in->problem->status;
    size_t count = indexed ? indices.count : vertices.count;
    if (count < 3)
        return charge(in, 1);
    count = mode == TRIANGLES ? count / 3 : count - 2;
    if (charge(in, count) != KARST_OK)
        return in->problem->status;
    bool mirrored = is_mirror(by);
    for (size_t i = 0; i < 3 * count; i++) {
        size_t vertex = corner_position(mode, i / 3, mirrored ? 2 - i % 3 : i % 3);
        vertex = indexed ? bits_at(&indices, vertex, 0) : vertex;
        if (vertex >= vertices.count)
            return damaged(in, "a triangle names a vertex that is not there");
        double x = number_at(&vertices, vertex, 0), y = number_at(&vertices, vertex, 1);
        double z = number_at(&vertices, vertex, 2);
        karst_glb_corner corner;
        for (int axis = 0; axis < 3; axis++)
            corner.at[axis] = along_row(by->rows[axis], x, y, z) + by->rows[axis][3];
        if (!karst_buffer_append(in->corners, &corner, sizeof corner))
            return karst_fail(in->problem, KARST_ERR_NO_MEMORY, "no memory for the triangles");
    }
    return KARST_OK;
}

static karst_status read_mesh(model *in, const json_t *mesh, const transform *by)
{
    const json_t *primitives = json_object_get(mesh, "primitives");
    karst_status status = mesh ? KARST_OK : damaged(in, "a node names a mesh that is not there");
    for (size_t i = 0; status == KARST_OK && i < json_array_size(primitives); i++)
        status = read_primitive(in, json_array_get(primitives, i), by);
    return status;
}

// NOLINTNEXTLINE(misc-no-recursion): DEPTH_MAX bounds it.
static karst_status read_nodes(model *in, const json_t *indices, const transform *outer, int depth)
{
    karst_status status = KARST_OK;
    for (size_t i = 0; status == KARST_OK && i < json_array_size(indices); i++) {
        const json_t *node = entry_of(in, "nodes", json_array_get(indices, i));
        if (!node)
            return damaged(in, "it names a node that is not there");
        if (depth == DEPTH_MAX)
            return damaged(in, "its nodes form a loop, or are more than 256 deep");
        if (json_object_get(json_object_get(node, "extensions"), "EXT_mesh_gpu_instancing"))
            return unsupported(in, "GPU instancing");
        transform own = transform_of(node), by = combine(outer, &own);
        const json_t *mesh = json_object_get(node, "mesh");
        size_t before = in->work;
        if (mesh)
            status = read_mesh(in, entry_of(in, "meshes", mesh), &by);
        if (status == KARST_OK)
            status = charge(in, in->work == before);
        if (status == KARST_OK)
            status = read_nodes(in, json_object_get(node, "children"), &by, depth + 1);
    }
    return status;
}

/* A file without a scene is a library of meshes, and all of them are taken. */
static karst_status read_scene(model *in)
{
    const json_t *required = json_object_get(in->root, "extensionsRequired");
    for (size_t i = 0; i < json_array_size(required); i++) {
        const char *name = json_string_value(json_array_get(required, i));
        if (name && strstr(name, "_draco_"))
            return unsupported(in, "Draco compression");
        if (name && strstr(name, "_meshopt_"))
            return unsupported(in, "meshopt compression");
    }
    const json_t *scene =
        json_array_get(json_object_get(in->root, "scenes"), (size_t)member(in->root, "scene", 0));
    if (scene)
        return read_nodes(in, json_object_get(scene, "nodes"), &IDENTITY, 0);
    const json_t *meshes = json_object_get(in->root, "meshes");
    karst_status status = KARST_OK;
    for (size_t i = 0; status == KARST_OK && i < json_array_size(meshes); i++)
        status = read_mesh(in, json_array_get(meshes, i), &IDENTITY);
    return status;
}

karst_status karst_glb_read(const karst_buffer *file, karst_buffer *corners, karst_problem *problem)
{
    enum {
        HEAD = 12,
        CHUNK_HEAD = 8
    };
    const uint8_t *bytes = file->bytes;
    model in = {.binary = bytes, .corners = corners, .problem = problem};
    if (file->size < HEAD + CHUNK_HEAD || memcmp(bytes, "glTF", 4) != 0 ||
        karst_load32(bytes + 4) != 2)
        return karst_fail(problem, KARST_ERR_UNSUPPORTED,
                          "it is not binary glTF 2: export the model as .glb, not .gltf, .obj or "
                          "another format");
    uint64_t size = karst_load32(bytes + 8), json_size = karst_load32(bytes + HEAD);
    uint64_t second = HEAD + CHUNK_HEAD + json_size;
    if (size > file->size || second > size)
        return damaged(&in, "it is cut off");
    if (json_size > KARST_GLB_JSON_MAX)
        return karst_fail(problem, KARST_ERR_TOO_LARGE, "its JSON may have at most %d MiB",
                          KARST_GLB_JSON_MAX >> 20);
    if (second + CHUNK_HEAD <= size && memcmp(bytes + second + 4, "BIN", 4) == 0) {
        in.binary = bytes + second + CHUNK_HEAD;
        in.binary_size = karst_load32(bytes + second);
        if (in.binary_size > size - second - CHUNK_HEAD)
            return damaged(&in, "it is cut off");
    }
    /* Some writers pad the JSON with zeros. */
    json_error_t error;
    in.root = json_loadb((const char *)bytes + HEAD + CHUNK_HEAD, (size_t)json_size,
                         JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &error);
    karst_status status = in.root ? read_scene(&in) : damaged(&in, error.text);
    json_decref(in.root);
    return status;
}
