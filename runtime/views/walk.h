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
} karstd_walk_place;

typedef struct karstd_walk {
    karstd_walk_place parents[KARST_LOD_MAX];
    uint8_t next_child[KARST_LOD_MAX];
    int depth;
} karstd_walk;

static inline karstd_walk_place karstd_walk_root(karstd_root *root)
{
    return (karstd_walk_place){&root->node, root->key, KARST_NEAR_ALL};
}

/* Has the walk go on with the children of a split tile. */
static inline void karstd_walk_enter(karstd_walk *walk, karstd_walk_place parent)
{
    walk->parents[walk->depth] = parent;
    walk->next_child[walk->depth++] = 0;
}

/* The walk's depth must not be 0. */
static inline karstd_walk_place karstd_walk_next(karstd_walk *walk)
{
    const karstd_walk_place *parent = &walk->parents[walk->depth - 1];
    int child = walk->next_child[walk->depth - 1]++;
    walk->depth -= child == 7;
    return (karstd_walk_place){&parent->node->children[child], karstd_child_key(parent->key, child),
                               parent->nearby};
}

#endif
