/* These are the tables of the world as a whole, of a strate, of a material and of a kind of prop.
 */
#ifndef KARST_FIELD_SETTINGS_H
#define KARST_FIELD_SETTINGS_H

#include "core/field/schema.h"

extern const karst_schema karst_world_schema, karst_strate_schema, karst_material_schema,
    karst_prop_schema;

enum {
    KARST_WORLD_TOP,
    KARST_WORLD_ENDLESS,
    KARST_WORLD_RADIUS,
    KARST_WORLD_DEAL
};

enum {
    KARST_STRATE_HEIGHT,
    KARST_STRATE_POOL,
    KARST_STRATE_BIOME_SIZE,
    KARST_STRATE_BIOME_WARP,
    KARST_STRATE_BIOME_BORDER,
    KARST_STRATE_GAP,
    KARST_STRATE_TRANSITION,
    KARST_STRATE_TRANSITION_DEPTH,
    KARST_STRATE_ROCK,
    KARST_STRATE_COVER,
    KARST_STRATE_LANDING,
    KARST_STRATE_SPINE_SHAFT,
    KARST_STRATE_PASSAGE,
    KARST_STRATE_PASSAGE_RADIUS,
    KARST_STRATE_SPIRAL_RADIUS,
    KARST_STRATE_SPIRAL_TURNS,
    KARST_STRATE_CASCADE_LEDGES
};

enum {
    KARST_HARD,
    KARST_GRADIENT,
    KARST_INTERLEAVED
};

enum {
    KARST_RIM = 64 /* The world's radius closes over this many voxels. */
};

#endif
