/* Seeded random layouts with splines and water. */
#ifndef KARST_TESTS_SPLINES_H
#define KARST_TESTS_SPLINES_H

#include "tests/support/edits.h"

/* Its one strate has hills, a lake, a sea and `count` splines of that kind, or of any for NULL. */
karst_terrain *random_spline_terrain(uint64_t *random, const char *kind, int32_t count);

/* A tile of a LOD up to `lod_max` at or beside a node of one of its splines. */
karst_tile_key tile_by_spline(uint64_t *random, const karst_plan *plan, int32_t lod_max);

#endif
