/* Stamps are shapes that a layout puts at fixed places, over everything else. */
#ifndef KARST_FIELD_STAMPS_H
#define KARST_FIELD_STAMPS_H

#include "core/asset/mesh.h"
#include "core/asset/places.h"
#include "core/field/canvas.h"
#include "core/field/schema.h"

extern const karst_schema karst_stamp_schema;

enum {
    /* Stamps see density after its clamp, so a wider blend would not work. */
    KARST_STAMP_BLEND_MAX = 4 * KARST_UNIT
};

/* This is how large a stamp is at any yaw, in 1/256 voxel, from its place. */
typedef struct karst_stamp_extent {
    int64_t level, bottom, top;
    int64_t width; /* No side of its hull is longer. */
} karst_stamp_extent;

typedef struct karst_stamp {
    int32_t values[KARST_PARAMS_MAX];
    karst_point place;
    karst_stamp_extent extent; /* It is that at a scale of 1. */
    karst_mesh_field mesh;     /* Without a mesh or a list, that one's `body` is NULL. */
    karst_copy_list list;
    /* The copies of a list stand on this, unless it is NULL. A single stamp's place has the
     * ground's height in it. */
    const struct karst_landscape *ground;
} karst_stamp;

karst_stamp karst_stamp_make(const int32_t *values, const karst_asset *assets);

/* It puts the stamps on the ground, once the strates are prepared. It returns false if one has a
 * fault, which the plan then holds. */
bool karst_stamps_settle(karst_plan *plan);

/* The result holds a copy of this scale, and all smaller ones. */
karst_stamp_extent karst_extent_of_copy(const karst_stamp *stamp, int32_t copy_scale);

/* It adds what a stamp's list may cost in the fullest tile of each LOD, and returns false if that
 * is past the limit. */
bool karst_stamp_add_cost(const karst_stamp *stamp, int64_t rows[KARST_LOD_MAX + 1]);

void karst_stamp_draw(const karst_stamp *stamp, karst_canvas *canvas);

#endif
