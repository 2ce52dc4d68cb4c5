/* Looking at a plan's field from tests. Places are in whole voxels. */
#ifndef KARST_TESTS_PROBE_H
#define KARST_TESTS_PROBE_H

#include "tests/support/world.h"

#include "core/field/field.h"

/* At LOD 0, in 1/256 voxel. */
int32_t density_at(const karst_plan *plan, int32_t x, int32_t y, int32_t z);

/* The material's name at a solid sample. */
const char *material_at(const karst_plan *plan, int32_t x, int32_t y, int32_t z);

/* Checks that random parts of the box, on any instruction set, have the box's samples, and that
 * their bounds hold them. Returns whether the box has both air and rock. */
bool expect_parts_agree(const karst_plan *plan, const karst_box *box, uint64_t *random);

/* The LOD 0 air that is connected to a start, within a region of at most 2^27 voxels. */
typedef struct flood {
    karst_region region;
    uint8_t *voxels; /* Released with free(). */
    int64_t air_count, reached_count;
} flood;

flood flood_from(const karst_plan *plan, karst_region region, karst_point start);
bool flood_reaches(const flood *filled, karst_point point); /* Points are in 1/256 voxel. */

/* The voxels of rock that are not joined to the outside of a region. */
int64_t floating_rock(const karst_plan *plan, karst_region region);

#endif
