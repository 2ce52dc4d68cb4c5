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
    UNSIGNED_BYTE = 5121,
    UNSIGNED_SHORT = 5123,
    UNSIGNED_INT = 5125,
    FLOAT = 5126,
    ARRAY_BUFFER = 34962,
    ELEMENT_ARRAY_BUFFER = 34963
};

/* A vertex has some of these attributes, in this order. */
enum {
    POSITION,
    NORMAL,
    COLOR,
    MATERIAL_IDS,
    MATERIAL_WEIGHTS,
    ATTRIBUTE_COUNT,

    PLAIN_VERTEX = 1 << POSITION | 1 << NORMAL | 1 << COLOR,
    BLENDED_VERTEX = PLAIN_VERTEX | 1 << MATERIAL_IDS | 1 << MATERIAL_WEIGHTS,
    /* One normal could not suit both the surface and a cap, and without any glTF shades flat. */
    WELDED_VERTEX = 1 << POSITION | 1 << COLOR
};

static const struct {
    const char *name, *type;
    int component;
    uint32_t size;
    bool is_normalized;
} ATTRIBUTES[ATTRIBUTE_COUNT] = {{"POSITION", "VEC3", FLOAT, 12, false},
                                 {"NORMAL", "VEC3", FLOAT, 12, false},
                                 {"COLOR_0", "VEC4", UNSIGNED_SHORT, 8, true},
                                 {"_MATERIAL_IDS", "VEC4", UNSIGNED_BYTE, 4, false},
                                 {"_MATERIAL_WEIGHTS", "VEC4", UNSIGNED_BYTE, 4, true}};

/* Each tile has these buffer views, in this order. It has an accessor for each of its attributes,
 * and then one for its indices. */
enum {
    VERTEX_VIEW,
    INDEX_VIEW,
    VIEWS
};

typedef struct glb_tile {
    karst_tile_key key;
    uint32_t offset, vertex_count, index_count;
    uint32_t attributes; /* It has a bit for each. */
    uint32_t first_accessor;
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

/* 65535 is reserved, so the last 16-bit index is 65534. A welded mesh's size is known too late. */
static size_t index_size(const glb_tile *tile)
{
    return tile->vertex_count <= UINT16_MAX && tile->attributes != WELDED_VERTEX ? 2 : 4;
}

static size_t vertex_size(const glb_tile *tile)
{
    size_t size = 0;
    for (int i = 0; i < ATTRIBUTE_COUNT; i++)
        size += tile->attributes >> i & 1 ? ATTRIBUTES[i].size : 0;
    return size;
}

static glb_tile tile_for(const karst_finished_mesh *finished)
{
    return (glb_tile){.vertex_count = finished->mesh.vertex_count,
                      .index_count = finished->mesh.index_count,
                      .attributes = finished->blend_ids ? BLENDED_VERTEX : PLAIN_VERTEX};
}

size_t karst_glb_mesh_size(const karst_finished_mesh *mesh)
{
    glb_tile tile = tile_for(mesh);
    if (tile.index_count == 0)
        return 0;
    return tile.vertex_count * vertex_size(&tile) + padded(tile.index_count * index_size(&tile));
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

/* Each of these writes one attribute, and gives its end. */

static uint8_t *store_floats(uint8_t *at, const float values[3])
{
    for (int i = 0; i < 3; i++, at += sizeof(uint32_t)) {
        uint32_t bits;
        memcpy(&bits, &values[i], sizeof bits);
        karst_store32(at, bits);
    }
    return at;
}

static uint8_t *store_position(uint8_t *at, const float position[3], bool is_first, glb_tile *tile)
{
    for (int i = 0; i < 3; i++) {
        if (is_first || position[i] < tile->low[i])
            tile->low[i] = position[i];
        if (is_first || position[i] > tile->high[i])
            tile->high[i] = position[i];
    }
    return store_floats(at, position);
}

static uint8_t *store_color(uint8_t *at, const uint16_t color[3])
{
    for (int i = 0; i < 4; i++, at += sizeof *color)
        karst_store16(at, i < 3 ? color[i] : UINT16_MAX);
    return at;
}

/* The colour is blended too, for viewers that know nothing of ids and weights. */
static uint8_t *store_blend(uint8_t *at, const karst_glb *glb, const uint8_t *ids,
                            const uint8_t *weights)
{
    uint16_t color[3];
    for (int channel = 0; channel < 3; channel++) {
        uint32_t sum = 0;
        for (int slot = 0; slot < KARST_BLEND_SLOTS; slot++)
            sum += (uint32_t)glb->linear[ids[slot]][channel] * weights[slot];
        color[channel] = (uint16_t)(sum / UINT8_MAX);
    }
    at = store_color(at, color);
    memcpy(at, ids, KARST_BLEND_SLOTS);
    memcpy(at + KARST_BLEND_SLOTS, weights, KARST_BLEND_SLOTS);
    return at + sizeof(uint8_t[2][KARST_BLEND_SLOTS]);
}

static uint8_t *store_vertices(uint8_t *at, const karst_glb *glb,
                               const karst_finished_mesh *finished, glb_tile *tile)
{
    static const uint16_t white[3] = {UINT16_MAX, UINT16_MAX, UINT16_MAX};
    const karst_mesh *mesh = &finished->mesh;
    for (size_t v = 0; v < mesh->vertex_count; v++) {
        float position[3], normal[3];
        karst_axes_position(axes, tile->key.lod, mesh->positions + 3 * v, position);
        karst_axes_normal(axes, mesh->normals + 3 * v, normal);
        at = store_floats(store_position(at, position, v == 0, tile), normal);
        if (finished->blend_ids)
            at = store_blend(at, glb, finished->blend_ids + KARST_BLEND_SLOTS * v,
                             finished->blend_weights + KARST_BLEND_SLOTS * v);
        else
            at = store_color(at, tile->is_water ? white : glb->linear[mesh->materials[v]]);
    }
    return at;
}

static void store_indices(uint8_t *at, const karst_mesh *mesh, size_t width)
{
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
                             const karst_finished_mesh *mesh, karst_buffer *binary,
                             karst_problem *problem)
{
    size_t size = karst_glb_mesh_size(mesh);
    if (size == 0)
        return KARST_OK;
    if (glb->binary_size + size > KARST_GLB_MAX)
        return too_large(problem);
    uint8_t *at = karst_buffer_reserve(binary, size);
    if (!at)
        return no_memory(problem);
    glb_tile tile = tile_for(mesh);
    tile.key = key;
    tile.is_water = is_water;
    tile.offset = (uint32_t)glb->binary_size;
    tile.first_accessor = glb->accessor_count;
    store_indices(store_vertices(at, glb, mesh, &tile), &mesh->mesh, index_size(&tile));
    if (!karst_buffer_append(&glb->tiles, &tile, sizeof tile))
        return no_memory(problem);
    binary->size += size;
    glb->binary_size += size;
    for (int i = 0; i < ATTRIBUTE_COUNT; i++)
        glb->accessor_count += tile.attributes >> i & 1;
    glb->accessor_count++;
    return KARST_OK;
}

karst_status karst_glb_add(karst_glb *glb, karst_tile_key key, const karst_finished_mesh *mesh,
                           karst_buffer *binary, karst_problem *problem)
{
    return add_mesh(glb, key, false, mesh, binary, problem);
}

karst_status karst_glb_add_water(karst_glb *glb, karst_tile_key key, const karst_mesh *mesh,
                                 karst_buffer *binary, karst_problem *problem)
{
    return add_mesh(glb, key, true, &(karst_finished_mesh){.mesh = *mesh}, binary, problem);
}

karst_status karst_glb_add_welded(karst_glb *glb, karst_tile_key anchor, karst_tile_key key,
                                  const karst_mesh *mesh, const uint64_t *numbers,
                                  karst_buffer *vertices, karst_buffer *indices,
                                  karst_problem *problem)
{
    if (mesh->index_count == 0)
        return KARST_OK;
    glb_tile empty = {.key = anchor, .attributes = WELDED_VERTEX};
    size_t size = vertex_size(&empty), index_bytes = mesh->index_count * sizeof(uint32_t);
    if (glb->binary_size + mesh->vertex_count * size + index_bytes > KARST_GLB_MAX)
        return too_large(problem);
    uint8_t *at = karst_buffer_reserve(vertices, mesh->vertex_count * size);
    uint8_t *corners = karst_buffer_reserve(indices, index_bytes);
    if (!at || !corners ||
        (glb->tiles.size == 0 && !karst_buffer_append(&glb->tiles, &empty, sizeof empty)))
        return no_memory(problem);
    glb_tile *whole = (glb_tile *)glb->tiles.bytes;
    double origin[3], zero[3];
    karst_axes_origin(axes, key, origin);
    karst_axes_origin(axes, anchor, zero);
    for (size_t v = 0; v < mesh->vertex_count; v++) {
        if (numbers[v] < whole->vertex_count)
            continue;
        float position[3];
        karst_axes_position(axes, key.lod, mesh->positions + 3 * v, position);
        for (int i = 0; i < 3; i++)
            position[i] = (float)(origin[i] - zero[i] + position[i]);
        at = store_position(at, position, whole->vertex_count++ == 0, whole);
        at = store_color(at, glb->linear[mesh->materials[v]]);
        vertices->size += size;
    }
    for (size_t i = 0; i < mesh->index_count; i++)
        karst_store32(corners + 4 * i, (uint32_t)numbers[mesh->indices[i]]);
    indices->size += index_bytes;
    whole->index_count += mesh->index_count;
    glb->binary_size = (uint64_t)whole->vertex_count * size + (uint64_t)whole->index_count * 4;
    return KARST_OK;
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

/* It takes both references, and gives NULL if either is NULL. */
static json_t *merged(json_t *object, json_t *more)
{
    if (json_object_update_new(object, more) == 0)
        return object;
    json_decref(object);
    return NULL;
}

/* It does the same for an array and its next value. */
static json_t *appended(json_t *list, json_t *value)
{
    if (json_array_append_new(list, value) == 0)
        return list;
    json_decref(list);
    return NULL;
}

static json_t *mesh_of(const document *doc, size_t index)
{
    const glb_tile *tile = &doc->tiles[index];
    json_int_t next = tile->first_accessor;
    json_t *attributes = json_object();
    for (int i = 0; i < ATTRIBUTE_COUNT; i++) {
        if (tile->attributes >> i & 1)
            attributes = merged(attributes, json_pack("{sI}", ATTRIBUTES[i].name, next++));
    }
    return json_pack("[{s[{so sI si}]}]", "primitives", "attributes", attributes, "indices", next,
                     "material", (int)tile->is_water);
}

static json_t *accessor(size_t view, uint32_t offset, int component, const char *type,
                        uint32_t count)
{
    return json_pack("{sI si si ss sI}", "bufferView", (json_int_t)view, "byteOffset", (int)offset,
                     "componentType", component, "type", type, "count", (json_int_t)count);
}

static json_t *accessors_of(const document *doc, size_t index)
{
    const glb_tile *tile = &doc->tiles[index];
    json_t *list = json_array();
    uint32_t offset = 0;
    for (int i = 0; i < ATTRIBUTE_COUNT; i++) {
        if (!(tile->attributes >> i & 1))
            continue;
        json_t *made = accessor(index * VIEWS + VERTEX_VIEW, offset, ATTRIBUTES[i].component,
                                ATTRIBUTES[i].type, tile->vertex_count);
        if (i == POSITION)
            made = merged(made, json_pack("{so so}", "min",
                                          triple(tile->low[0], tile->low[1], tile->low[2]), "max",
                                          triple(tile->high[0], tile->high[1], tile->high[2])));
        if (ATTRIBUTES[i].is_normalized)
            made = merged(made, json_pack("{sb}", "normalized", 1));
        list = appended(list, made);
        offset += ATTRIBUTES[i].size;
    }
    int index_type = index_size(tile) == 2 ? UNSIGNED_SHORT : UNSIGNED_INT;
    return appended(
        list, accessor(index * VIEWS + INDEX_VIEW, 0, index_type, "SCALAR", tile->index_count));
}

static json_t *view(json_int_t offset, json_int_t size, int target)
{
    return json_pack("{si sI sI si}", "buffer", 0, "byteOffset", offset, "byteLength", size,
                     "target", target);
}

static json_t *views_of(const document *doc, size_t index)
{
    const glb_tile *tile = &doc->tiles[index];
    json_int_t vertices = tile->vertex_count * (json_int_t)vertex_size(tile);
    json_int_t indices = tile->index_count * (json_int_t)index_size(tile);
    return json_pack("[oo]",
                     merged(view(tile->offset, vertices, ARRAY_BUFFER),
                            json_pack("{si}", "byteStride", (int)vertex_size(tile))),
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
    for (size_t i = 0; i < doc->count; i++)
        list = appended(list, json_integer((json_int_t)i));
    if (doc->count && !list)
        return NULL;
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

karst_status karst_glb_of_tile(const karst_plan *plan, karst_tile_key key,
                               const karst_finished_mesh *mesh, const karst_mesh *water,
                               karst_buffer *glb, karst_problem *problem)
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
