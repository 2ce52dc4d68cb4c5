/* This octree holds the tiles that a client is shown. Each LOD 10 tile in reach is a root, and a
 * tile that is split has its eight children in one block, so the leaves cover space exactly once.
 * The tree is changed in place, and never rebuilt. */
#ifndef KARST_RUNTIME_VIEWS_TREE_H
#define KARST_RUNTIME_VIEWS_TREE_H

#include "base/buffer.h"
#include "core/karst_core.h"

typedef struct karstd_tree_node {
    struct karstd_tree_node *children; /* This is NULL in a leaf. */
    uint64_t hash;                     /* This starts a shown tile's hash, and is 0 for air. */
    uint32_t size;
    uint8_t skirts;
    bool shown; /* Only a leaf can be shown. */
    bool busy;  /* A swap is under way here. */
    /* A selection has found all eight children shown, and none has been cleared since. */
    bool shows_children;
} karstd_tree_node;

typedef struct karstd_root {
    karst_tile_key key;
    karstd_tree_node node;
} karstd_root;

/* A zeroed tree is empty. Its buffers hold karst_tile_key values for the next batch. */
typedef struct karstd_tree {
    karstd_root *roots; /* They are in order of z, y and x. */
    size_t root_count;
    uint64_t size; /* The shown tiles have this many bytes. */
    uint32_t leaves;
    karst_buffer drops;
    /* These tiles were split or merged, so their neighbours' skirts may change. Past a limit they
     * are no longer listed, and any tile's may. */
    karst_buffer reshaped;
    bool is_all_reshaped;
    /* Blocks of children are cut from slabs, so that freeing a large tree does not walk it. The
     * spare ones are linked through their first node's `children`. */
    struct karstd_tree_slab *slabs;
    karstd_tree_node *spare_blocks;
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

/* Returns NULL if the tree does not go so deep there. */
karstd_tree_node *karstd_tree_find(const karstd_tree *tree, karst_tile_key key);

/* Returns a tile's node, after adding its root and splitting empty leaves as needed. Adding a root
 * moves the others. Returns NULL if a shown tile is in the way, or there is no memory. */
karstd_tree_node *karstd_tree_reach(karstd_tree *tree, karst_tile_key key);

/* Forgets the roots that are empty leaves. */
void karstd_tree_prune(karstd_tree *tree);

/* Makes the node an empty leaf, and adds the tiles that were shown under it to `drops`. */
void karstd_tree_clear(karstd_tree *tree, karstd_tree_node *node, karst_tile_key key);

/* Clears the node, and then gives it eight empty leaves. */
void karstd_tree_split(karstd_tree *tree, karstd_tree_node *node, karst_tile_key key);

void karstd_tree_show(karstd_tree *tree, karstd_tree_node *node, uint64_t hash, uint32_t size);

/* Returns a bit for each face that a leaf does not share with a leaf of its own LOD. */
uint8_t karstd_tree_skirts(const karstd_tree *tree, karst_tile_key key);

/* Brings the shown tiles' skirts up to date, and appends five int32_t for each that has changed:
 * its key and its mask. */
void karstd_tree_update_skirts(karstd_tree *tree, karst_buffer *changes);

#endif
