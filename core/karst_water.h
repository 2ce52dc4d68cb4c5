/* libkarst-core: the surface of water, tile by tile. Water is not solid, and is in no brick.
 *
 * A `custom` strate whose ground has a height, and any other with `waters` or a river, has water by
 * columns: each column has its own level, and is dry unless its generated ground lies under that.
 * In all other strates whatever lies under the strate's one level is wet. */
#ifndef KARST_WATER_H
#define KARST_WATER_H

#include "karst_world.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    KARST_WATER_SIDE = KARST_TILE_CELLS + 1,
    KARST_WATER_CORNERS = KARST_WATER_SIDE * KARST_WATER_SIDE,
    KARST_PACKED_WATER_MAX = 3 * KARST_WATER_CORNERS, /* Packed water has at most these bytes. */
    /* A river may fall out of its tile, so a mesh of water is measured from this many tiles lower.
     */
    KARST_WATER_DROP = 4,
    /* Under water by columns, ground that was dug is wet down to this many voxels under the bed. */
    KARST_WET_DEPTH = 1024
};

/* It gives 1 for a strate that has water by columns, and 0 for any other index. */
KARST_API int32_t karst_plan_has_water_by_columns(const karst_plan *plan, int32_t strate);

/* The surface is made of squares, one for each cell of the tile's plan that has water at a corner.
 * So it reaches up to a cell into the shore. A square belongs to the tile that holds its highest
 * corner, and tiles of one LOD agree on the corners that they share. */
typedef struct karst_water_surface {
    uint32_t square_count;
    uint32_t rows[KARST_TILE_CELLS]; /* Bit x of row y is set if that cell has a square. */
    /* These are the heights of the corners, x fastest, in 1/256 cell from the tile's bottom. They
     * are 0 where no square has a corner, and are cut off at -32767. */
    int16_t levels[KARST_WATER_CORNERS];
} karst_water_surface;

/* It gives 0 if cheap bounds prove that the tile has no square. */
KARST_API int32_t karst_tile_may_have_water(const karst_plan *plan, karst_scratch *scratch,
                                            karst_tile_key key);

/* `flags` are those of karst_tile_density. Where a tile holds the levels of two strates, it has
 * the upper one's water. */
KARST_API karst_status karst_tile_water(const karst_plan *plan, karst_scratch *scratch,
                                        karst_tile_key key, uint32_t flags,
                                        karst_water_surface *surface);

/* It writes at most KARST_PACKED_WATER_MAX bytes, and gives their number. Without a square that is
 * 0. */
KARST_API uint32_t karst_water_pack(const karst_water_surface *surface, uint8_t *bytes);

/* The mesh points into the arrays, so do not copy this. Its positions are from the corner of the
 * tile that lies KARST_WATER_DROP tiles under the water's own. Its triangles face up, its normals
 * point straight up, its materials are 0, and it has no skirts. */
typedef struct karst_water_mesh {
    karst_mesh mesh;
    uint32_t indices[6 * KARST_TILE_CELLS * KARST_TILE_CELLS];
    uint16_t positions[3 * KARST_WATER_CORNERS];
    int16_t normals[3 * KARST_WATER_CORNERS];
    uint8_t materials[KARST_WATER_CORNERS];
} karst_water_mesh;

/* It turns packed water into triangles, and merges level squares. Any bytes are safe: bad ones give
 * KARST_ERR_BAD_TILE, and none give an empty mesh. */
KARST_API karst_status karst_water_unpack(const uint8_t *bytes, size_t size,
                                          karst_water_mesh *water);

#ifdef __cplusplus
}
#endif

#endif
