#include "proto/export/gltf.h"

#include <jansson.h>
#include <math.h>
#include <string.h>

#include "base/bytes.h"
#include "core/karst_water.h"
#include "proto/convention.h"

/* These are numbers from the glTF specification. */
enum {
    FILE_HEADER = 12,
    CHUNK_HEADER = 8,
    FILE_MAGIC = 0x46546c67,
    CHUNK_JSON = 0x4e4f534a,
    CHUNK_BINARY = 0x004e4942,
    UNSIGNED_SHORT = 5123,
    UNSIGNED_INT = 5125,
    FLOAT = 5126,
    ARRAY_BUFFER = 34962,
    ELEMENT_ARRAY_BUFFER = 34963
};

/* A vertex is three floats of position, three of normal, and four 16-bit channels of colour. */
enum {
    NORMAL_AT = 12,
    COLOR_AT = 24,
    VERTEX_SIZE = 32
};

/* Each tile has these buffer views and accessors, in this order. */
enum {
    VERTEX_VIEW,
    INDEX_VIEW,
    VIEWS
};
enum {
    POSITIONS,
    NORMALS,
    COLORS,
    INDICES,
    ACCESSORS
};

typedef struct glb_tile {
    karst_tile_key key;
    uint32_t offset, vertex_count, index_count;
    float low[3], high[3];
    bool is_water;
} glb_tile;

static const karst_axes *const axes = &karst_conventions[KARST_AXES_GLTF];

static karst_status no_memory(karst_problem *problem)
{
    return karst_fail(problem, KARST_ERR_NO_MEMORY, "no memory for the .glb");
}

static karst_status too_large(karst_problem *problem)
{
    return karst_fail(problem, KARST_ERR_TOO_LARGE, "a .glb cannot hold more than 4 GiB");
}

static size_t padded(size_t size)
{
    return (size + 3) & ~(size_t)3;
}

/* ---- The binary chunk ---- */

/* 65535 is reserved, so the last 16-bit index is 65534. */
static size_t index_size(uint32_t vertex_count)
{
    return vertex_count <= UINT16_MAX ? 2 : 4;
}

size_t karst_glb_mesh_size(const karst_mesh *mesh)
{
    if (mesh->index_count == 0)
        return 0;
    return (size_t)mesh->vertex_count * VERTEX_SIZE +
           padded(mesh->index_count * index_size(mesh->vertex_count));
}

void karst_glb_init(karst_glb *glb, const karst_colors *palette)
{
    *glb = (karst_glb){0};
    for (int id = 0; id < KARST_PALETTE_SIZE; id++) {
        for (int channel = 0; channel < 3; channel++) {
            double srgb = karst_colors_channel(palette, (uint8_t)id, channel);
            double linear = srgb <= 0.04045 ? srgb / 12.92 : pow((srgb + 0.055) / 1.055, 2.4);
            glb->linear[id][channel] = (uint16_t)lround(linear * UINT16_MAX);
        }
    }
}

void karst_glb_free(karst_glb *glb)
{
    karst_buffer_free(&glb->tiles);
}

static void store_float(uint8_t *at, float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    karst_store32(at, bits);
}

static void store_vertices(const karst_glb *glb, const karst_mesh *mesh, glb_tile *tile,
                           uint8_t *at)
{
    for (size_t v = 0; v < mesh->vertex_count; v++, at += VERTEX_SIZE) {
        float position[3], normal[3];
        karst_axes_position(axes, tile->key.lod, mesh->positions + 3 * v, position);
        karst_axes_normal(axes, mesh->normals + 3 * v, normal);
        for (size_t i = 0; i < 3; i++) {
            store_float(at + 4 * i, position[i]);
            store_float(at + NORMAL_AT + 4 * i, normal[i]);
            karst_store16(at + COLOR_AT + 2 * i,
                          tile->is_water ? UINT16_MAX : glb->linear[mesh->materials[v]][i]);
            if (v == 0 || position[i] < tile->low[i])
                tile->low[i] = position[i];
            if (v == 0 || position[i] > tile->high[i])
                tile->high[i] = position[i];
        }
        karst_store16(at + COLOR_AT + 6, UINT16_MAX);
    }
}

static void store_indices(const karst_mesh *mesh, uint8_t *at)
{
    size_t width = index_size(mesh->vertex_count);
    for (size_t i = 0; i < mesh->index_count; i++) {
        if (width == 2)
            karst_store16(at + 2 * i, (uint16_t)mesh->indices[i]);
        else
            karst_store32(at + 4 * i, mesh->indices[i]);
    }
    size_t size = mesh->index_count * width;
    memset(at + size, 0, padded(size) - size);
}

static karst_status add_mesh(karst_glb *glb, karst_tile_key key, bool is_water,
                             const karst_mesh *mesh, karst_buffer *binary, karst_problem *problem)
{
    size_t size = karst_glb_mesh_size(mesh);
    if (size == 0)
        return KARST_OK;
    if (glb->binary_size + size > KARST_GLB_MAX)
        return too_large(problem);
    uint8_t *at = karst_buffer_reserve(binary, size);
    if (!at)
        return no_memory(problem);
    glb_tile tile = {.key = key,
                     .offset = (uint32_t)glb->binary_size,
                     .vertex_count = mesh->vertex_count,
                     .index_count = mesh->index_count,
                     .is_water = is_water};
    store_vertices(glb, mesh, &tile, at);
    store_indices(mesh, at + (size_t)mesh->vertex_count * VERTEX_SIZE);
    if (!karst_buffer_append(&glb->tiles, &tile, sizeof tile))
        return no_memory(problem);
    binary->size += size;
    glb->binary_size += size;
    return KARST_OK;
}

karst_status karst_glb_add(karst_glb *glb, karst_tile_key key, const karst_mesh *mesh,
                           karst_buffer *binary, karst_problem *problem)
{
    return add_mesh(glb, key, false, mesh, binary, problem);
}

karst_status karst_glb_add_water(karst_glb *glb, karst_tile_key key, const karst_mesh *mesh,
                                 karst_buffer *binary, karst_problem *problem)
{
    return add_mesh(glb, key, true, mesh, binary, problem);
}

/* ---- The JSON chunk ----
 *
 * A tree of jansson values is ten times the size of its text, so a region's arrays are made and
 * written one tile at a time. */

typedef struct document {
    const glb_tile *tiles;
    size_t count;
    double anchor[3]; /* This is what the tiles' translations are measured from. */
    karst_buffer *text;
} document;

static json_t *triple(double x, double y, double z)
{
    return json_pack("[fff]", x, y, z);
}

static json_t *node_of(const document *doc, size_t index)
{
    karst_tile_key key = doc->tiles[index].key;
    bool is_water = doc->tiles[index].is_water;
    double at[3];
    karst_axes_origin(
        axes, (karst_tile_key){key.lod, key.x, key.y, key.z - (is_water ? KARST_WATER_DROP : 0)},
        at);
    return json_pack(
        "[{so sI so}]", "name",
        json_sprintf("%s_%d_%d_%d_%d", is_water ? "water" : "tile", key.lod, key.x, key.y, key.z),
        "mesh", (json_int_t)index, "translation",
        triple(at[0] - doc->anchor[0], at[1] - doc->anchor[1], at[2] - doc->anchor[2]));
}

static json_t *mesh_of(const document *doc, size_t index)
{
    json_int_t first = (json_int_t)index * ACCESSORS;
    return json_pack("[{s[{s{sI sI sI} sI si}]}]", "primitives", "attributes", "POSITION",
                     first + POSITIONS, "NORMAL", first + NORMALS, "COLOR_0", first + COLORS,
                     "indices", first + INDICES, "material", (int)doc->tiles[index].is_water);
}

static json_t *accessor(size_t view, int offset, int component, const char *type, uint32_t count)
{
    return json_pack("{sI si si ss sI}", "bufferView", (json_int_t)view, "byteOffset", offset,
                     "componentType", component, "type", type, "count", (json_int_t)count);
}

/* It takes both references, and gives NULL if either is NULL. */
static json_t *merged(json_t *object, json_t *more)
{
    if (json_object_update_new(object, more) == 0)
        return object;
    json_decref(object);
    return NULL;
}

static json_t *accessors_of(const document *doc, size_t index)
{
    const glb_tile *tile = &doc->tiles[index];
    size_t vertices = index * VIEWS + VERTEX_VIEW;
    json_t *bounds = json_pack("{so so}", "min", triple(tile->low[0], tile->low[1], tile->low[2]),
                               "max", triple(tile->high[0], tile->high[1], tile->high[2]));
    int index_type = index_size(tile->vertex_count) == 2 ? UNSIGNED_SHORT : UNSIGNED_INT;
    return json_pack(
        "[oooo]", merged(accessor(vertices, 0, FLOAT, "VEC3", tile->vertex_count), bounds),
        accessor(vertices, NORMAL_AT, FLOAT, "VEC3", tile->vertex_count),
        merged(accessor(vertices, COLOR_AT, UNSIGNED_SHORT, "VEC4", tile->vertex_count),
               json_pack("{sb}", "normalized", 1)),
        accessor(index * VIEWS + INDEX_VIEW, 0, index_type, "SCALAR", tile->index_count));
}

static json_t *view(json_int_t offset, json_int_t size, int target)
{
    return json_pack("{si sI sI si}", "buffer", 0, "byteOffset", offset, "byteLength", size,
                     "target", target);
}

static json_t *views_of(const document *doc, size_t index)
{
    const glb_tile *tile = &doc->tiles[index];
    json_int_t vertices = (json_int_t)tile->vertex_count * VERTEX_SIZE;
    json_int_t indices = tile->index_count * (json_int_t)index_size(tile->vertex_count);
    return json_pack("[oo]",
                     merged(view(tile->offset, vertices, ARRAY_BUFFER),
                            json_pack("{si}", "byteStride", VERTEX_SIZE)),
                     view(tile->offset + vertices, indices, ELEMENT_ARRAY_BUFFER));
}

static int append_text(const char *bytes, size_t size, void *text)
{
    return karst_buffer_append(text, bytes, size) ? 0 : -1;
}

static bool put(const document *doc, const char *text)
{
    return karst_buffer_append(doc->text, text, strlen(text));
}

/* It writes what is between the brackets of an array or object, and takes the reference. */
static bool put_members(const document *doc, json_t *value)
{
    int failed = json_dump_callback(value, append_text, doc->text, JSON_COMPACT | JSON_EMBED);
    json_decref(value);
    return !failed;
}

static bool put_tiles(const document *doc, json_t *(*members_of)(const document *, size_t))
{
    for (size_t i = 0; i < doc->count; i++) {
        if ((i > 0 && !put(doc, ",")) || !put_members(doc, members_of(doc, i)))
            return false;
    }
    return true;
}

/* It gives {name: [the tiles' nodes]}, or {} since glTF allows no empty array. */
static json_t *node_list(const document *doc, const char *name)
{
    json_t *list = doc->count ? json_array() : NULL;
    for (size_t i = 0; i < doc->count; i++) {
        if (json_array_append_new(list, json_integer((json_int_t)i)) != 0) {
            json_decref(list);
            return NULL;
        }
    }
    return json_pack("{so*}", name, list);
}

static bool put_scene(const document *doc, bool grouped, bool local)
{
    json_t *scene =
        grouped ? json_pack("{s[I]}", "nodes", (json_int_t)doc->count) : node_list(doc, "nodes");
    if (!put_members(doc, json_pack("{s{ss ss} si s[o]}", "asset", "version", "2.0", "generator",
                                    "Karst", "scene", 0, "scenes", scene)))
        return false;
    if (!grouped && doc->count == 0)
        return true;
    if (!put(doc, ",\"nodes\":[") || !put_tiles(doc, node_of))
        return false;
    if (!grouped)
        return put(doc, "]");
    const double *at = local ? (const double[3]){0} : doc->anchor;
    return (doc->count == 0 || put(doc, ",")) &&
           put_members(
               doc, json_pack("[o]", merged(json_pack("{ss so}", "name", "terrain", "translation",
                                                      triple(at[0], at[1], at[2])),
                                            node_list(doc, "children")))) &&
           put(doc, "]");
}

/* It gives NULL unless a tile is of water. */
static json_t *water_material(const document *doc)
{
    for (size_t i = 0; i < doc->count; i++) {
        if (doc->tiles[i].is_water)
            return json_pack("{ss ss sb s{s[ffff] si sf}}", "name", "water", "alphaMode", "BLEND",
                             "doubleSided", 1, "pbrMetallicRoughness", "baseColorFactor", 0.03125,
                             0.1875, 0.3125, 0.75, "metallicFactor", 0, "roughnessFactor", 0.125);
    }
    return NULL;
}

/* The default material is metal, which looks black in a viewer without an environment map. */
static bool put_geometry(const document *doc, uint64_t binary_size)
{
    return put(doc, ",\"meshes\":[") && put_tiles(doc, mesh_of) && put(doc, "],\"accessors\":[") &&
           put_tiles(doc, accessors_of) && put(doc, "],\"bufferViews\":[") &&
           put_tiles(doc, views_of) && put(doc, "],") &&
           put_members(doc,
                       json_pack("{s[{sI}] s[{ss s{si}} o*]}", "buffers", "byteLength",
                                 (json_int_t)binary_size, "materials", "name", "terrain",
                                 "pbrMetallicRoughness", "metallicFactor", 0, water_material(doc)));
}

static bool put_chunk_header(karst_buffer *out, uint32_t size, uint32_t type)
{
    uint8_t header[CHUNK_HEADER];
    karst_store32(header, size);
    karst_store32(header + 4, type);
    return karst_buffer_append(out, header, sizeof header);
}

static karst_status wrap_json(const karst_buffer *text, uint64_t binary_size, karst_buffer *head,
                              karst_problem *problem)
{
    size_t json_size = padded(text->size);
    uint64_t total = (uint64_t)FILE_HEADER + CHUNK_HEADER + json_size +
                     (binary_size ? CHUNK_HEADER + binary_size : 0);
    if (total > KARST_GLB_MAX)
        return too_large(problem);
    uint8_t header[FILE_HEADER];
    karst_store32(header, FILE_MAGIC);
    karst_store32(header + 4, 2);
    karst_store32(header + 8, (uint32_t)total);
    bool written = karst_buffer_append(head, header, sizeof header) &&
                   put_chunk_header(head, (uint32_t)json_size, CHUNK_JSON) &&
                   karst_buffer_append(head, text->bytes, text->size) &&
                   karst_buffer_append(head, "   ", json_size - text->size) &&
                   (!binary_size || put_chunk_header(head, (uint32_t)binary_size, CHUNK_BINARY));
    return written ? KARST_OK : no_memory(problem);
}

karst_status karst_glb_head(const karst_glb *glb, const karst_tile_key *anchor, bool local,
                            karst_buffer *head, karst_problem *problem)
{
    karst_buffer text = {0};
    document doc = {
        (const glb_tile *)glb->tiles.bytes, glb->tiles.size / sizeof(glb_tile), {0}, &text};
    if (anchor)
        karst_axes_origin(axes, *anchor, doc.anchor);
    bool written = put(&doc, "{") && put_scene(&doc, anchor != NULL, local) &&
                   (doc.count == 0 || put_geometry(&doc, glb->binary_size)) && put(&doc, "}");
    karst_status status =
        written ? wrap_json(&text, glb->binary_size, head, problem) : no_memory(problem);
    karst_buffer_free(&text);
    return status;
}

karst_status karst_glb_of_tile(const karst_plan *plan, karst_tile_key key, const karst_mesh *mesh,
                               const karst_mesh *water, karst_buffer *glb, karst_problem *problem)
{
    karst_colors palette;
    karst_colors_of_plan(plan, &palette);
    karst_glb writer;
    karst_glb_init(&writer, &palette);
    karst_buffer binary = {0};
    karst_status status = karst_glb_add(&writer, key, mesh, &binary, problem);
    if (status == KARST_OK)
        status = karst_glb_add_water(&writer, key, water, &binary, problem);
    if (status == KARST_OK)
        status = karst_glb_head(&writer, NULL, false, glb, problem);
    if (status == KARST_OK && !karst_buffer_append(glb, binary.bytes, binary.size))
        status = no_memory(problem);
    karst_buffer_free(&binary);
    karst_glb_free(&writer);
    return status;
}
