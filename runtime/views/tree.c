#include "runtime/views/tree.h"

#include <stdlib.h>

#include "base/process.h"

static void clear(karstd_tree *tree, karstd_tree_node *node,
                  karst_tile_key key) /* NOLINT(misc-no-recursion): as deep as the LODs. */
{
    for (int child = 0; node->children && child < 8; child++)
        clear(tree, &node->children[child], karstd_child_key(key, child));
    if (node->shown)
        karstd_tree_note(tree, &tree->drops, &key, sizeof key);
    tree->leaves -= node->children ? 7 : 0;
    tree->size -= node->size;
    free(node->children);
    *node = (karstd_tree_node){.busy = node->busy};
}

void karstd_tree_free(karstd_tree *tree)
{
    for (size_t i = 0; i < tree->root_count; i++)
        clear(tree, &tree->roots[i].node, tree->roots[i].key);
    free(tree->roots);
    karst_buffer_free(&tree->drops);
    karst_buffer_free(&tree->reshaped);
}

/* The tiles beside a merged one may have had neighbours of their own LOD inside it. */
static void note_reshaped(karstd_tree *tree, const karstd_tree_node *node,
                          karst_tile_key key) /* NOLINT(misc-no-recursion) */
{
    karstd_tree_note(tree, &tree->reshaped, &key, sizeof key);
    for (int child = 0; node->children && child < 8; child++)
        note_reshaped(tree, &node->children[child], karstd_child_key(key, child));
}

void karstd_tree_clear(karstd_tree *tree, karstd_tree_node *node, karst_tile_key key)
{
    if (node->children && tree->size > 0)
        note_reshaped(tree, node, key);
    clear(tree, node, key);
}

void karstd_tree_split(karstd_tree *tree, karstd_tree_node *node, karst_tile_key key)
{
    karstd_tree_clear(tree, node, key);
    node->children = karstd_alloc(8 * sizeof *node->children);
    tree->leaves += 7;
    if (tree->size > 0)
        note_reshaped(tree, node, key);
}

void karstd_tree_show(karstd_tree *tree, karstd_tree_node *node, uint64_t hash, uint32_t size)
{
    tree->size = tree->size - node->size + size;
    node->hash = hash;
    node->size = size;
    node->shown = true;
}

static karst_tile_key ancestor(karst_tile_key key, int32_t lod)
{
    int32_t up = lod - key.lod;
    return (karst_tile_key){lod, key.x >> up, key.y >> up, key.z >> up};
}

static karstd_tree_node *child_toward(const karstd_tree_node *node, int32_t lod, karst_tile_key key)
{
    karst_tile_key next = ancestor(key, lod - 1);
    return &node->children[(next.x & 1) | (next.y & 1) << 1 | (next.z & 1) << 2];
}

static karstd_tree_node *root_of(const karstd_tree *tree, karst_tile_key key)
{
    karst_tile_key top = ancestor(key, KARST_LOD_MAX);
    for (karstd_root *root = tree->roots; tree->roots && root < tree->roots + tree->root_count;
         root++) {
        if (root->key.x == top.x && root->key.y == top.y && root->key.z == top.z)
            return &root->node;
    }
    return NULL;
}

karstd_tree_node *karstd_tree_find(const karstd_tree *tree, karst_tile_key key)
{
    karstd_tree_node *node = root_of(tree, key);
    for (int32_t lod = KARST_LOD_MAX; node && lod > key.lod; lod--)
        node = node->children ? child_toward(node, lod, key) : NULL;
    return node;
}

karstd_tree_node *karstd_tree_reach(karstd_tree *tree, karst_tile_key key)
{
    karstd_tree_node *node = root_of(tree, key);
    if (!node) {
        karstd_root *roots = realloc(tree->roots, (tree->root_count + 1) * sizeof *roots);
        if (!roots) {
            tree->lacks_memory = true;
            return NULL;
        }
        tree->roots = roots;
        tree->roots[tree->root_count] = (karstd_root){ancestor(key, KARST_LOD_MAX)};
        node = &tree->roots[tree->root_count++].node;
    }
    for (int32_t lod = KARST_LOD_MAX; lod > key.lod; lod--) {
        if (node->shown)
            return NULL;
        if (!node->children)
            karstd_tree_split(tree, node, ancestor(key, lod));
        node = child_toward(node, lod, key);
    }
    return node;
}

void karstd_tree_prune(karstd_tree *tree)
{
    size_t kept = 0;
    for (size_t i = 0; i < tree->root_count; i++) {
        const karstd_tree_node *node = &tree->roots[i].node;
        if (node->children || node->shown || node->busy)
            tree->roots[kept++] = tree->roots[i];
    }
    tree->root_count = kept;
}

karst_tile_key karstd_neighbour(karst_tile_key key, int face)
{
    int32_t step = face % 2 ? 1 : -1;
    return (karst_tile_key){key.lod, key.x + (face / 2 == 0) * step, key.y + (face / 2 == 1) * step,
                            key.z + (face / 2 == 2) * step};
}

uint8_t karstd_tree_skirts(const karstd_tree *tree, karst_tile_key key)
{
    uint8_t mask = 0;
    for (int face = 0; face < KARST_FACES; face++) {
        const karstd_tree_node *beside = karstd_tree_find(tree, karstd_neighbour(key, face));
        /* A root that is not there has no children either. */
        mask |= (uint8_t)((beside ? beside->children != NULL : key.lod < KARST_LOD_MAX) << face);
    }
    return mask;
}
