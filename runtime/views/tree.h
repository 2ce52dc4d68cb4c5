/* The tiles that a client is shown. Each LOD 10 tile in reach is a root, and a tile that is split
 * has its eight children in one block, so the leaves cover space exactly once. It is changed in
 * place, and never rebuilt. */
#ifndef KARST_RUNTIME_VIEWS_TREE_H
#define KARST_RUNTIME_VIEWS_TREE_H

#include "base/buffer.h"
#include "core/karst_core.h"

typedef struct karstd_tree_node {
    struct karstd_tree_node *children; /* NULL in a leaf. */
    uint64_t hash;                     /* The start of a shown tile's; 0 for air. */
    uint32_t size;
    uint8_t skirts;
    bool shown; /* Only a leaf is. */
    bool busy;  /* A swap is under way here. */
} karstd_tree_node;

typedef struct karstd_root {
    karst_tile_key key;
    karstd_tree_node node;
} karstd_root;

/* A zeroed one is empty. The buffers hold karst_tile_key, for the next batch. */
typedef struct karstd_tree {
    karstd_root *roots;
    size_t root_count;
    uint64_t size; /* Of the tiles shown. */
    uint32_t leaves;
    karst_buffer drops;
    karst_buffer reshaped; /* Split or merged, so their neighbours' skirts may change. */
    /* A list of the tree's or of its view's has lost an entry, so the view must fail. */
    bool lacks_memory;
} karstd_tree;

/* Appends to such a list, and returns false if there is no memory. */
static inline bool karstd_tree_note(karstd_tree *tree, karst_buffer *list, const void *entry,
                                    size_t size)
{
    tree->lacks_memory |= !karst_buffer_append(list, entry, size);
    return !tree->lacks_memory;
}

static inline karst_tile_key karstd_child_key(karst_tile_key key, int child)
{
    return (karst_tile_key){key.lod - 1, 2 * key.x + (child & 1), 2 * key.y + (child >> 1 & 1),
                            2 * key.z + (child >> 2)};
}

void karstd_tree_free(karstd_tree *tree);

/* NULL if the tree does not go so deep there. */
karstd_tree_node *karstd_tree_find(const karstd_tree *tree, karst_tile_key key);

/* Adds the root and splits empty leaves as needed. NULL if a shown tile is in the way. Adding a
 * root moves the others. */
karstd_tree_node *karstd_tree_reach(karstd_tree *tree, karst_tile_key key);

/* Forgets the roots that are empty leaves. */
void karstd_tree_prune(karstd_tree *tree);

/* Makes it an empty leaf, and notes the tiles that go. */
void karstd_tree_clear(karstd_tree *tree, karstd_tree_node *node, karst_tile_key key);

/* The same, and then gives it eight empty leaves. */
void karstd_tree_split(karstd_tree *tree, karstd_tree_node *node, karst_tile_key key);

void karstd_tree_show(karstd_tree *tree, karstd_tree_node *node, uint64_t hash, uint32_t size);

/* The faces that a leaf does not share with a leaf of its own LOD. */
uint8_t karstd_tree_skirts(const karstd_tree *tree, karst_tile_key key);

karst_tile_key karstd_neighbour(karst_tile_key key, int face);

#endif
