/* This file converts places and materials between Karst's terms and a scene's. */
#ifndef KARST_GODOT_UNITS_H
#define KARST_GODOT_UNITS_H

#include "client-lib/godot/src/variant.h"
#include "client-lib/karst.h"

enum {
    GD_VOXELS_PER_METRE = 4,
    GD_UNITS_PER_METRE = GD_VOXELS_PER_METRE * KARST_UNIT
};

#define GD_RADIANS_PER_UNIT (6.283185307179586 / KARST_TURN)

typedef struct gd_units {
    double origin[3]; /* This place of the world, in Godot's axes and metres, is the scene's 0. */
    karst_material palette[KARST_MATERIAL_MAX + 1];
    uint32_t palette_count;
} gd_units;

/* It gives the voxels of a Vector3 in the scene, or false for any other value. */
bool gd_read_place(const gd_units *units, const gd_value *place, double voxels[3]);

/* These give a Vector3. The direction has length 1, unless it is all 0. */
gd_value gd_place(const gd_units *units, karst_point point);
gd_value gd_direction(double x, double y, double z);
void gd_store_place(const gd_units *units, karst_point point, float place[3]);

/* It gives an AABB. */
gd_value gd_region(const gd_units *units, const karst_region *region);

/* It gives a StringName, which is empty for id 0. */
gd_value gd_material(const gd_units *units, uint32_t id);

/* It gives an Array of Dictionaries. */
gd_value gd_props(const gd_units *units, const karst_prop *props, uint32_t count);

#endif
