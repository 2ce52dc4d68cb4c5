/* KarstDecoder turns a batch's tiles into what is drawn and what is collided with. One thread at a
 * time uses it. Places count from the tile's low corner in Godot's axes. */
#include <math.h>
#include <string.h>

#include "client-lib/godot/src/classes.h"
#include "client-lib/godot/src/priority.h"
#include "client-lib/godot/src/surfaces.h"
#include "client-lib/karst_stream.h"

typedef struct tile_decoder {
    karst_decoder *decoder;
    gd_units units; /* Its origin is the corner of the tile in hand. */
} tile_decoder;

static void release(void *self)
{
    karst_decoder_free(((tile_decoder *)self)->decoder);
}

/* A thread that does nothing but decode calls this first. It takes an Array of the materials'
 * colours as 0xRRGGBBAA, from id 1 on. */
static gd_value begin(void *self, const gd_value *const *arguments)
{
    gd_lower_priority();
    karst_material *palette = ((tile_decoder *)self)->units.palette;
    for (int64_t i = 0, count = gd_count(arguments[0]); i < count && i < KARST_MATERIAL_MAX; i++) {
        gd_value color = gd_at(arguments[0], i);
        const int64_t *rgba = gd_inside(&color, GD_TYPE(INT));
        palette[i + 1].color = rgba ? (uint32_t)*rgba >> 8 : 0;
        gd_drop(color);
    }
    return (gd_value){0};
}

/* It reads what streams.c has written. */
static karst_status open_tile(tile_decoder *own, const gd_value *copy, karst_shown_tile *tile)
{
    size_t size;
    const uint8_t *bytes = gd_read_bytes(copy, &size);
    if (size < sizeof *tile)
        return KARST_ERR_BAD_TILE;
    memcpy(tile, bytes, sizeof *tile);
    tile->data.size = sizeof tile->data;
    tile->data.bytes = bytes + sizeof *tile;
    tile->data.byte_count = (uint32_t)(size - sizeof *tile);
    karst_tile_key key = tile->data.key;
    double side = ldexp(KARST_TILE_CELLS, key.lod), *corner = own->units.origin;
    karst_position_to_engine(KARST_CONVENTION_GODOT,
                             (double[]){key.x * side, (key.y + 1.0) * side, key.z * side}, corner);
    return own->decoder ? KARST_OK : karst_decoder_new(karst_isa_best(), &own->decoder);
}

/* It takes a tile and the error of simplifying, in cells. It gives the surfaces `ground` and
 * `water`, and the `props`. */
static gd_value decode_picture(void *self, const gd_value *const *arguments)
{
    tile_decoder *own = self;
    karst_shown_tile tile;
    karst_status status = open_tile(own, arguments[0], &tile);
    if (status != KARST_OK)
        return gd_failure(status, "");
    /* Spare skirts lie unseen in the rock. They cost less than a new mesh for each change of the
     * mask, which would be two in three of a runner's uploads. */
    bool has_skirts = tile.data.state == KARST_TILE_SURFACE || tile.skirt_mask;
    karst_mesh_def def = {sizeof def,
                          KARST_CONVENTION_GODOT,
                          has_skirts ? KARST_SKIRTS_ALL : 0,
                          {KARST_FINISH_SEAMLESS | KARST_FINISH_BLEND,
                           (uint32_t)(fmin(fmax(gd_number(arguments[1]), 0), 1) * KARST_UNIT)}};
    gd_value picture = gd_empty(GD_TYPE(DICTIONARY));
    const karst_engine_mesh *mesh;
    const karst_prop *props;
    uint32_t count;
    if ((status = karst_decode_mesh(own->decoder, &tile.data, &def, &mesh)) == KARST_OK)
        gd_put(&picture, "ground", gd_surface(&own->units, mesh, own->units.origin));
    if (!status && (status = karst_decode_water(own->decoder, &tile.data, &def, &mesh)) == KARST_OK)
        gd_put(&picture, "water", gd_surface(&own->units, mesh, own->units.origin));
    if (!status &&
        (status = karst_decode_props(own->decoder, &tile.data, &props, &count)) == KARST_OK)
        gd_put(&picture, "props", gd_props(&own->units, props, count));
    if (status == KARST_OK)
        return picture;
    gd_drop(picture);
    return gd_failure(status, "");
}

enum {
    /* A physics engine builds a shape in one go, on the main thread. So a tile's triangles are cut
     * into parts of at most this many indices. */
    PART_INDICES = 3 * 256,
    COLLISION_ERROR = KARST_UNIT / 16 /* This is 1.6 cm. */
};

/* It takes a tile of LOD 0, and gives its triangles as an Array of PackedVector3Arrays. */
static gd_value decode_collision(void *self, const gd_value *const *arguments)
{
    tile_decoder *own = self;
    karst_shown_tile tile;
    karst_mesh_def def = {sizeof def, KARST_CONVENTION_GODOT, .finish = {0, COLLISION_ERROR}};
    const karst_engine_mesh *mesh = NULL;
    karst_status status = open_tile(own, arguments[0], &tile);
    if (status != KARST_OK ||
        (status = karst_decode_mesh(own->decoder, &tile.data, &def, &mesh)) != KARST_OK)
        return gd_failure(status, "");
    gd_value parts = gd_empty(GD_TYPE(ARRAY));
    for (size_t first = 0; first < mesh->index_count; first += PART_INDICES) {
        size_t left = mesh->index_count - first, count = left < PART_INDICES ? left : PART_INDICES;
        gd_value part;
        float *corners = gd_packed(&part, GD_TYPE(PACKED_VECTOR3_ARRAY), count);
        for (size_t i = 0; i < 3 * count; i++)
            corners[i] = mesh->positions[3 * (size_t)mesh->indices[first + i / 3] + i % 3] +
                         (float)(mesh->origin[i % 3] - own->units.origin[i % 3]);
        gd_append(&parts, part);
    }
    return parts;
}

const gd_class gd_decoder_class = {
    "KarstDecoder", sizeof(tile_decoder), release,
    (const gd_method[]){
        {"begin", begin, {GD_TYPE(ARRAY)}},
        {"decode_picture", decode_picture, {GD_TYPE(PACKED_BYTE_ARRAY), GD_TYPE(FLOAT)}},
        {"decode_collision", decode_collision, {GD_TYPE(PACKED_BYTE_ARRAY)}},
        {NULL}}};
