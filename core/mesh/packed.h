/* These constants describe the packed tile. docs/formats.md gives its bytes. */
#ifndef KARST_MESH_PACKED_H
#define KARST_MESH_PACKED_H

#include "core/math/fixed.h"
#include "core/mesh/lattice.h"

enum {
    KARST_PACKED_VERSION = 1,
    KARST_LEAN_VERSION = 2, /* Only a tile with a surface has a lean form. */
    /* These are offsets in the header. An air tile ends at the caps, a solid one after them. */
    KARST_PACKED_STATE = 1,
    KARST_PACKED_CAPS = 2,
    KARST_PACKED_RUN_COUNT = KARST_PACKED_CAPS + KARST_FACES,
    KARST_PACKED_RUNS = KARST_PACKED_RUN_COUNT + 2,
    KARST_LEAN_CONTENT = KARST_PACKED_RUN_COUNT,

    /* A run of this length means that many equal signs, with more of them to come. */
    KARST_LONG_RUN = 255,
    /* A crossing stays this far from either end of an edge, so that no triangle is a sliver. */
    KARST_CROSSING_MIN = 5,
    KARST_NORMAL_SUM = 127 /* The magnitudes of a normal's three components add up to this. */
};

/* It gives where the surface crosses an edge between two densities, in 1/256 of it. */
KARST_INLINE int32_t karst_crossing(int32_t start, int32_t end)
{
    int32_t span = karst_max(karst_abs(start) + karst_abs(end), 1);
    return karst_clamp(karst_divide(karst_abs(start) * KARST_UNIT + span / 2, span),
                       KARST_CROSSING_MIN, KARST_UNIT - KARST_CROSSING_MIN);
}

/* It gives the materials of solid samples, by their offsets in the brick. */
typedef struct karst_painter {
    void (*paint)(const void *context, const uint16_t *offsets, int32_t count, uint8_t *materials);
    const void *context;
    uint8_t filler; /* This is the cap of a face that the surface does not reach. */
} karst_painter;

void karst_pack(karst_scratch *scratch, const int16_t *brick, const karst_painter *painter,
                karst_packed *packed);

void karst_pack_lean(karst_scratch *scratch, const int16_t *brick, const karst_painter *painter,
                     karst_packed *packed);

/* This is what lies between a brick and its mesh: the packed tile's header and vertices, with its
 * signs and edges as they are. */
typedef struct karst_surface {
    const uint8_t *signs;
    karst_edges edges;
    const uint8_t *header, *vertices;
    size_t vertices_size;
} karst_surface;

karst_surface karst_find_surface(karst_scratch *scratch, const int16_t *brick,
                                 const karst_painter *painter);

/* It returns false if the vertices are not valid. */
bool karst_mesh_surface(karst_scratch *scratch, const karst_surface *surface, uint32_t skirt_mask,
                        karst_mesh *mesh);

/* It gives what karst_pack would for a brick that is all air or all solid. */
void karst_pack_empty(karst_scratch *scratch, karst_tile_state state, uint8_t filler,
                      karst_packed *packed);

#endif
