/* A walk goes down a view's tree, and keeps the split tiles on its way so that it can pause. A
 * zeroed walk has ended. */
#ifndef KARST_RUNTIME_VIEWS_WALK_H
#define KARST_RUNTIME_VIEWS_WALK_H

#include "runtime/views/lod_rules.h"
#include "runtime/views/tree.h"

typedef struct karstd_walk_place {
    karstd_tree_node *node;
    karst_tile_key key;
    karst_near nearby;
    bool is_settled; /* It is known to stay as it is. */
} karstd_walk_place;

typedef struct karstd_walk {
    karstd_walk_place parents[KARST_LOD_MAX];
    uint8_t left[KARST_LOD_MAX]; /* Each has a bit for every child that is yet to be visited. */
    uint8_t settled[KARST_LOD_MAX];
    int depth;
} karstd_walk;

static inline karstd_walk_place karstd_walk_root(karstd_root *root)
{
    return (karstd_walk_place){&root->node, root->key, KARST_NEAR_ALL};
}

/* Has the walk go on with those children of a split tile that have a bit in `mask`. */
static inline void karstd_walk_enter(karstd_walk *walk, karstd_walk_place parent, uint8_t mask,
                                     uint8_t settled)
{
    walk->parents[walk->depth] = parent;
    walk->left[walk->depth] = mask;
    walk->settled[walk->depth] = settled;
    walk->depth += mask != 0;
}

/* The walk's depth must not be 0. */
static inline karstd_walk_place karstd_walk_next(karstd_walk *walk)
{
    const karstd_walk_place *parent = &walk->parents[walk->depth - 1];
    uint8_t *left = &walk->left[walk->depth - 1];
    int child = __builtin_ctz(*left);
    *left &= (uint8_t)(*left - 1);
    bool is_settled = walk->settled[walk->depth - 1] >> child & 1;
    walk->depth -= *left == 0;
    return (karstd_walk_place){&parent->node->children[child], karstd_child_key(parent->key, child),
                               parent->nearby, is_settled};
}

#endif
