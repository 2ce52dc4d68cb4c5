/* These functions give the water of a strate that has it by columns: its own level, which is the
 * sea's, the lines of the kind `water`, and its rivers. Levels are in 1/256 voxel. */
#ifndef KARST_FIELD_WATERS_H
#define KARST_FIELD_WATERS_H

#include "core/field/op.h"
#include "core/karst_water.h"

enum {
    KARST_WATERS_MAX = 64 /* One strate may have this many lines. */
};

extern const karst_schema karst_water_schema;

/* It needs the strate's lines and stages. */
bool karst_has_water_by_columns(const karst_strate *strate);

/* It gives the level of the highest sea or lake at a place, whatever the ground, or KARST_DRY. */
int64_t karst_standing_level(const karst_strate *strate, karst_point place);

/* The level is KARST_DRY unless it lies above the bed, which is the generated ground's height. */
typedef struct karst_water_column {
    int64_t level, bed;
} karst_water_column;

/* It sets one column for each of the box's, x fastest. The scratch is left as it was. */
void karst_water_columns(const karst_strate *strate, karst_scratch *scratch, const karst_box *box,
                         karst_water_column *columns);

/* It tells whether a column of the area may be wet, with a level from `low` up to `high`. */
bool karst_water_may_lie(const karst_strate *strate, karst_isa isa, int32_t lod,
                         const karst_area *area, int64_t low, int64_t high);

/* It gives the box of the one column of the LOD 0 lattice that is nearest to a place. */
KARST_INLINE karst_box karst_box_of_column(karst_point place)
{
    return (karst_box){0,
                       {karst_narrow((place.x + KARST_UNIT / 2) >> 8, KARST_WORLD_EDGE),
                        karst_narrow((place.y + KARST_UNIT / 2) >> 8, KARST_WORLD_EDGE), 0},
                       {1, 1, 1}};
}

/* A place on the bed may lie a little under the height of its nearest column. */
KARST_INLINE bool karst_is_over_bed(const karst_water_column *column, int64_t z)
{
    return z >= column->bed - 2 * (int64_t)KARST_UNIT;
}

#endif
