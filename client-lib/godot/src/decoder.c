/* KarstDecoder turns a batch's tiles into what is drawn and what is collided with. One thread at a
 * time uses it. Places count from the tile's low corner in Godot's axes. */
#include <math.h>
#include <string.h>

#include "client-lib/godot/src/classes.h"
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

/* It takes an Array of the materials' colours as 0xRRGGBBAA, from id 1 on. */
static gd_value set_colors(void *self, const gd_value *const *arguments)
{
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
    karst_mesh_def def = {sizeof def,
                          KARST_CONVENTION_GODOT,
                          tile.skirt_mask,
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
    /* A physics engine builds a shape in one go, on the main thread. So a tile's triangles are
     * dealt into cubes, this many each way. A dig then rebuilds only those that it touches. */
    CUBES = 3,
    CUBE_COUNT = CUBES * CUBES * CUBES
};

static size_t cube_of(const karst_engine_mesh *mesh, const uint32_t *triangle)
{
    const float cubes_per_metre = (float)CUBES * GD_VOXELS_PER_METRE / KARST_TILE_CELLS;
    size_t cube = 0;
    for (size_t i = 0; i < 3; i++) {
        size_t along =
            (size_t)(fabsf(mesh->positions[3 * (size_t)*triangle + i]) * cubes_per_metre);
        cube = cube * CUBES + (along < CUBES ? along : CUBES - 1);
    }
    return cube;
}

/* It takes a tile of LOD 0, and gives its full triangles as an Array of PackedVector3Arrays. */
static gd_value decode_collision(void *self, const gd_value *const *arguments)
{
    tile_decoder *own = self;
    karst_shown_tile tile;
    karst_mesh_def def = {sizeof def, KARST_CONVENTION_GODOT};
    const karst_engine_mesh *mesh = NULL;
    karst_status status = open_tile(own, arguments[0], &tile);
    if (status != KARST_OK ||
        (status = karst_decode_mesh(own->decoder, &tile.data, &def, &mesh)) != KARST_OK)
        return gd_failure(status, "");
    size_t counts[CUBE_COUNT] = {0};
    for (uint32_t i = 0; i < mesh->index_count; i += 3)
        counts[cube_of(mesh, mesh->indices + i)] += 3;
    gd_value cubes[CUBE_COUNT], list = gd_empty(GD_TYPE(ARRAY));
    float *ends[CUBE_COUNT];
    for (size_t cube = 0; cube < CUBE_COUNT; cube++)
        ends[cube] = gd_packed(&cubes[cube], GD_TYPE(PACKED_VECTOR3_ARRAY), counts[cube]);
    for (uint32_t i = 0; i < mesh->index_count; i += 3) {
        float **end = &ends[cube_of(mesh, mesh->indices + i)];
        for (size_t k = 0; k < 9; k++)
            *(*end)++ = mesh->positions[3 * (size_t)mesh->indices[i + k / 3] + k % 3] +
                        (float)(mesh->origin[k % 3] - own->units.origin[k % 3]);
    }
    for (size_t cube = 0; cube < CUBE_COUNT; cube++) {
        if (counts[cube] > 0)
            gd_append(&list, cubes[cube]);
        else
            gd_drop(cubes[cube]);
    }
    return list;
}

const gd_class gd_decoder_class = {
    "KarstDecoder", sizeof(tile_decoder), release,
    (const gd_method[]){
        {"set_colors", set_colors, {GD_TYPE(ARRAY)}},
        {"decode_picture", decode_picture, {GD_TYPE(PACKED_BYTE_ARRAY), GD_TYPE(FLOAT)}},
        {"decode_collision", decode_collision, {GD_TYPE(PACKED_BYTE_ARRAY)}},
        {NULL}}};
