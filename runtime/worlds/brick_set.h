/* A brick set holds the keys of edit bricks, as one bit for each slot of each zone. */
#ifndef KARST_RUNTIME_WORLDS_BRICK_SET_H
#define KARST_RUNTIME_WORLDS_BRICK_SET_H

#include "base/list.h"
#include "base/table.h"
#include "core/karst_store.h"

typedef struct karstd_brick_set {
    karstd_table by_zone;
    karstd_link zones;
    size_t bytes; /* It has allocated this many. */
} karstd_brick_set;

void karstd_brick_set_init(karstd_brick_set *set);
void karstd_brick_set_free(karstd_brick_set *set);

/* These return false if there is no memory. The last adds the bricks of one LOD that come
 * within `cells` of some voxels. */
bool karstd_brick_set_add(karstd_brick_set *set, karst_zone_key zone, uint64_t slots);
bool karstd_brick_set_add_one(karstd_brick_set *set, karst_brick_key key);
bool karstd_brick_set_add_near(karstd_brick_set *set, int32_t lod, const karst_region *voxels,
                               int32_t cells);

uint64_t karstd_brick_set_slots(const karstd_brick_set *set, karst_zone_key zone);
bool karstd_brick_set_has(const karstd_brick_set *set, karst_brick_key key);

/* Takes one brick out of the set, or returns false if that is empty. */
bool karstd_brick_set_pop(karstd_brick_set *set, karst_brick_key *key);

/* Returns the slots of a zone's bricks that come within `cells` of some voxels. */
uint64_t karstd_slots_near(karst_zone_key zone, const karst_region *voxels, int32_t cells);

/* Returns the LOD whose lattice a layer of bricks has. */
static inline int32_t karstd_lattice_lod(int32_t layer)
{
    return layer == KARST_PROP_LAYER ? 0 : layer;
}

/* Returns the lattice points of a brick, in the cells of its own LOD. */
karst_region karstd_brick_points(karst_brick_key key);

/* Returns the key of the brick that holds a lattice point. */
static inline karst_brick_key karstd_brick_at(int32_t lod, const int32_t point[3])
{
    return (karst_brick_key){lod, (point[0] + 8) >> 4, (point[1] + 8) >> 4, (point[2] + 8) >> 4};
}

/* Returns the point of that number in a brick, as a region of one voxel. */
karst_region karstd_brick_voxel(karst_brick_key key, int32_t index);

#endif
