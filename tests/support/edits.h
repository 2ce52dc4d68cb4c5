/* Replicas and strokes for tests. */
#ifndef KARST_TESTS_EDITS_H
#define KARST_TESTS_EDITS_H

#include "tests/support/probe.h"

#include "base/buffer.h"
#include "core/karst_edit.h"

/* Allocations that succeed before one fails; negative for never. */
extern int64_t allocations_left;

karst_replica *replica_of(const karst_terrain *terrain);

/* In whole voxels. */
karst_stroke2 sphere_stroke(karst_stroke_op op, int64_t x, int64_t y, int64_t z, int32_t radius);

/* Of any op and shape, within `spread` voxels of a place and at most about `size` voxels large. */
karst_stroke2 random_stroke(uint64_t *random, karst_point around, int32_t spread, int32_t size);

/* Commits one stroke. `edit`, unless NULL, is set to its bytes. The result lives until the next
 * call. */
const karst_outcome *commit_stroke(karst_replica *replica, karst_stroke2 stroke,
                                   karst_buffer *edit);

/* A checksum of the packed tile. */
uint64_t tile_sum(const karst_plan *plan, karst_tile_key key, uint32_t flags);

#endif
