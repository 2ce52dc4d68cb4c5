/* Seeded randomness, scratches and terrains for the core's tests. */
#ifndef KARST_TESTS_WORLD_H
#define KARST_TESTS_WORLD_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "core/field/recipe.h"
#include "core/math/grid.h"
#include "proto/terrain.h"

/* `quick`, or twenty times as many under `make test-full`. */
int32_t test_rounds(int32_t quick);

uint64_t random_bits(uint64_t *state);
int32_t random_between(uint64_t *state, int32_t low, int32_t high);

/* Of any size, near the origin, far out or at the world's edge. */
karst_box random_box(uint64_t *state, int32_t lod);

/* The one scratch of an instruction set, emptied; NULL if the processor lacks it. */
karst_scratch *scratch_for(karst_isa isa);
karst_scratch *best_scratch(void);

/* All are released with free(). */
karst_terrain *terrain_of_preset(const char *name, uint64_t seed);
karst_terrain *terrain_of_text(const char *layout, uint64_t seed);
karst_terrain *terrain_of_layout(const karst_layout *layout, uint64_t seed);

/* The layout, called "f", must be refused with a message that holds this one. */
void expect_layout_fault(const void *layout, size_t size, const char *message);

/* Up to four strates around z = 0, with parameters at their defaults, their ends and between. It
 * lives until the next call. */
karst_layout *random_layout(uint64_t *state);

/* The same with one strate, whose middle is at z = 0. */
karst_layout *random_layout_of(uint64_t *state, const karst_schema *archetype);

#endif
