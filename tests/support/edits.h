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

/* ---- Rules 2. Lengths are in voxels. ---- */

/* Its surface is the plane z = 0 at every LOD. */
#define LEVEL_GROUND                                                                        \
    "{top: 128, endless: true, strates: [{archetype: surface, elevation: 0, mountains: 0, " \
    "detail: 0, water: 0, landing: 0, passage: none}]}"

karst_point place_at(double x, double y, double z);
karst_stroke2 ball_stroke(karst_stroke_op op, karst_point center, double radius, double strength);
karst_stroke2 block_stroke(karst_stroke_op op, karst_point corner, int32_t x, int32_t y, int32_t z);

/* A stroke of that op, or of any for 0, with any shape and turn. Each size from a quarter of a
 * voxel up to about `size` is as likely as its double. */
karst_stroke2 random_stroke2(uint64_t *random, karst_stroke_op op, karst_point center, double size);

karst_point random_place(uint64_t *random, karst_point place, int32_t spread);
double random_real(uint64_t *random, double low, double high);

/* It fails for NAN too. */
#define assert_near(value, expected, tolerance) \
    expect_near(value, expected, tolerance, __FILE__, __LINE__)
void expect_near(double value, double expected, double tolerance, const char *file, int line);

int64_t total_of(const uint32_t volumes[256]);

/* The highest floor under `top` on the lattice line of a LOD at or before (x, y), or NAN. */
double height_at(const karst_plan *plan, int32_t lod, int32_t x, int32_t y, int32_t top);

/* The material of a lattice point of a LOD, or 0 for air. */
uint32_t material_of_point(const karst_plan *plan, int32_t lod, int32_t x, int32_t y, int32_t z);

karst_answer cast_ray(const karst_plan *plan, karst_point from, int32_t x, int32_t y, int32_t z);

/* A checksum of the packed tile. */
uint64_t tile_sum(const karst_plan *plan, karst_tile_key key, uint32_t flags);

#endif
