/* An op makes the density of one strate. It is one file in core/ops/, and one line in its list. */
#ifndef KARST_FIELD_OP_H
#define KARST_FIELD_OP_H

#include "core/field/palette.h"
#include "core/field/schema.h"
#include "core/math/grid.h"

/* Where an op stands. */
typedef struct karst_site {
    uint64_t salt;       /* From the seed, the strate's name and the op's name. */
    int32_t bottom, top; /* Of the strate, in voxels. */
} karst_site;

/* Solid samples of a grid that need a material. */
typedef struct karst_samples {
    int32_t count;
    const uint16_t *column; /* x + y * size[0]. */
    const uint8_t *slice;
    const int16_t *density;
} karst_samples;

/* `state` is the op's own part of the plan. Nothing may depend on the box but through its points.
 */
typedef struct karst_op {
    karst_schema schema;
    size_t state_size;
    /* Turns valid parameters into state. Returns true if there is open sky above. */
    bool (*prepare)(void *state, const int32_t *values, const karst_site *site);
    /* Holds every sample that `eval` would give in the box. A wrong one is a hole in the world. */
    karst_interval (*bound)(const void *state, karst_isa isa, const karst_box *box);
    /* Sets every sample. May return notes for `paint`, kept in the scratch. */
    const void *(*eval)(const void *state, karst_scratch *scratch, const karst_grid *grid);
    /* Without it, all is rock. */
    void (*paint)(const void *state, const void *notes, const karst_box *box,
                  const karst_samples *samples, uint8_t *materials);
} karst_op;

/* The archetypes in turn; NULL past the last. */
const karst_op *karst_archetype(int32_t index);

/* The op whose table this is. */
KARST_INLINE const karst_op *karst_op_of(const karst_schema *schema)
{
    return (const karst_op *)schema;
}

#define KARST_COUNT_OF(array) ((int32_t)(sizeof(array) / sizeof *(array)))

/* The height at a ratio of the strate, in 1/256 voxel. */
KARST_INLINE int64_t karst_site_level(const karst_site *site, int32_t ratio)
{
    return (int64_t)site->bottom * KARST_UNIT + (int64_t)(site->top - site->bottom) * ratio / 256;
}

#endif
