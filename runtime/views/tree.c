#include "runtime/views/tree.h"

#include <stdlib.h>
#include <string.h>

#include "base/process.h"
#include "base/regions.h"

enum {
    SLAB_BLOCKS = 21, /* A slab is under 4 KiB, and so counts as a small struct. */
    /* Looking around more tiles than this takes longer than walking a large tree. */
    RESHAPED_MAX = 512
};

typedef struct karstd_tree_slab {
    struct karstd_tree_slab *next;
    karstd_tree_node blocks[SLAB_BLOCKS][8];
} karstd_tree_slab;

static void give_back_block(karstd_tree *tree, karstd_tree_node *block)
{
    block->children = tree->spare_blocks;
    tree->spare_blocks = block;
}

/* Returns eight empty leaves. */
static karstd_tree_node *take_block(karstd_tree *tree)
{
    if (!tree->spare_blocks) {
        karstd_tree_slab *slab = karstd_must(malloc(sizeof *slab));
        slab->next = tree->slabs;
        tree->slabs = slab;
        for (int i = SLAB_BLOCKS - 1; i >= 0; i--)
            give_back_block(tree, slab->blocks[i]);
    }
    karstd_tree_node *block = tree->spare_blocks;
    tree->spare_blocks = block->children;
    return memset(block, 0, 8 * sizeof *block);
}

static void clear(karstd_tree *tree, karstd_tree_node *node,
                  karst_tile_key key) /* NOLINT(misc-no-recursion): as deep as the LODs. */
{
    for (int child = 0; node->children && child < 8; child++) {
        if (node->children[child].children || node->children[child].shown)
            clear(tree, &node->children[child], karstd_child_key(key, child));
    }
    if (node->shown)
        karstd_tree_note(tree, &tree->drops, &key, sizeof key);
    tree->leaves -= node->children ? 7 : 0;
    tree->size -= node->size;
    if (node->children)
        give_back_block(tree, node->children);
    *node = (karstd_tree_node){.busy = node->busy};
}

void karstd_tree_free(karstd_tree *tree)
{
    for (karstd_tree_slab *slab; (slab = tree->slabs); free(slab))
        tree->slabs = slab->next;
    free(tree->roots);
    karst_buffer_free(&tree->drops);
    karst_buffer_free(&tree->reshaped);
}

/* The tiles beside a merged one may have had neighbours of their own LOD inside it. */
static void note_reshaped(karstd_tree *tree, const karstd_tree_node *node,
                          karst_tile_key key) /* NOLINT(misc-no-recursion) */
{
    tree->is_all_reshaped |= tree->reshaped.size == RESHAPED_MAX * sizeof key;
    if (tree->is_all_reshaped)
        return;
    karstd_tree_note(tree, &tree->reshaped, &key, sizeof key);
    for (int child = 0; node->children && child < 8; child++)
        note_reshaped(tree, &node->children[child], karstd_child_key(key, child));
}

void karstd_tree_clear(karstd_tree *tree, karstd_tree_node *node, karst_tile_key key)
{
    if (node->shown && key.lod < KARST_LOD_MAX)
        karstd_tree_find(tree, karst_tile_ancestor(key, key.lod + 1))->shows_children = false;
    if (node->children && tree->size > 0)
        note_reshaped(tree, node, key);
    clear(tree, node, key);
}

void karstd_tree_split(karstd_tree *tree, karstd_tree_node *node, karst_tile_key key)
{
    karstd_tree_clear(tree, node, key);
    node->children = take_block(tree);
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

static karstd_tree_node *child_toward(const karstd_tree_node *node, int32_t lod, karst_tile_key key)
{
    karst_tile_key next = karst_tile_ancestor(key, lod - 1);
    return &node->children[(next.x & 1) | (next.y & 1) << 1 | (next.z & 1) << 2];
}

static bool comes_before(karst_tile_key a, karst_tile_key b)
{
    return a.z != b.z ? a.z < b.z : a.y != b.y ? a.y < b.y : a.x < b.x;
}

/* Returns where a root is, or would be. */
static size_t search_roots(const karstd_tree *tree, karst_tile_key top)
{
    size_t low = 0;
    for (size_t high = tree->root_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (comes_before(tree->roots[middle].key, top))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static karstd_tree_node *root_of(const karstd_tree *tree, karst_tile_key key)
{
    karst_tile_key top = karst_tile_ancestor(key, KARST_LOD_MAX);
    size_t at = search_roots(tree, top);
    return at < tree->root_count && !comes_before(top, tree->roots[at].key) ? &tree->roots[at].node
                                                                            : NULL;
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
        karst_tile_key top = karst_tile_ancestor(key, KARST_LOD_MAX);
        size_t at = search_roots(tree, top);
        memmove(roots + at + 1, roots + at, (tree->root_count++ - at) * sizeof *roots);
        roots[at] = (karstd_root){top};
        node = &roots[at].node;
    }
    for (int32_t lod = KARST_LOD_MAX; lod > key.lod; lod--) {
        if (node->shown)
            return NULL;
        if (!node->children)
            karstd_tree_split(tree, node, karst_tile_ancestor(key, lod));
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

/* ---- Skirts ---- */

static karst_tile_key neighbour(karst_tile_key key, int face)
{
    int32_t step = face % 2 ? 1 : -1;
    return (karst_tile_key){key.lod, key.x + (face / 2 == 0) * step, key.y + (face / 2 == 1) * step,
                            key.z + (face / 2 == 2) * step};
}

/* These are the nodes of a tile's own LOD at each of its faces, or NULL where there is none. */
typedef struct neighbours {
    const karstd_tree_node *at[KARST_FACES];
} neighbours;

static neighbours neighbours_of(const karstd_tree *tree, karst_tile_key key)
{
    neighbours beside;
    for (int face = 0; face < KARST_FACES; face++)
        beside.at[face] = karstd_tree_find(tree, neighbour(key, face));
    return beside;
}

static uint8_t skirts_among(const neighbours *beside, int32_t lod)
{
    uint8_t mask = 0;
    for (int face = 0; face < KARST_FACES; face++) {
        const karstd_tree_node *other = beside->at[face];
        /* A root that is not there has no children either. */
        mask |= (uint8_t)((other ? other->children != NULL : lod < KARST_LOD_MAX) << face);
    }
    return mask;
}

uint8_t karstd_tree_skirts(const karstd_tree *tree, karst_tile_key key)
{
    neighbours beside = neighbours_of(tree, key);
    return skirts_among(&beside, key.lod);
}

static void set_skirts(karstd_tree *tree, karstd_tree_node *leaf, karst_tile_key key, uint8_t mask,
                       karst_buffer *changes)
{
    if (mask != leaf->skirts)
        karstd_tree_note(tree, changes, (int32_t[5]){key.lod, key.x, key.y, key.z, mask},
                         sizeof(int32_t[5]));
    leaf->skirts = mask;
}

static void update_under(karstd_tree *tree, karstd_tree_node *node, karst_tile_key key,
                         const neighbours *beside,
                         karst_buffer *changes) /* NOLINT(misc-no-recursion) */
{
    if (node->hash)
        set_skirts(tree, node, key, skirts_among(beside, key.lod), changes);
    for (int child = 0; node->children && child < 8; child++) {
        neighbours inner;
        for (int face = 0; face < KARST_FACES; face++) {
            int axis = face / 2;
            const karstd_tree_node *parent =
                (child >> axis & 1) == face % 2 ? beside->at[face] : node;
            inner.at[face] =
                parent && parent->children ? &parent->children[child ^ 1 << axis] : NULL;
        }
        update_under(tree, &node->children[child], karstd_child_key(key, child), &inner, changes);
    }
}

void karstd_tree_update_skirts(karstd_tree *tree, karst_buffer *changes)
{
    for (size_t i = 0; tree->is_all_reshaped && i < tree->root_count; i++) {
        neighbours beside = neighbours_of(tree, tree->roots[i].key);
        update_under(tree, &tree->roots[i].node, tree->roots[i].key, &beside, changes);
    }
    const karst_tile_key *reshaped = (const void *)tree->reshaped.bytes;
    for (size_t i = 0; !tree->is_all_reshaped && i < tree->reshaped.size / sizeof *reshaped; i++) {
        for (int face = 0; face <= KARST_FACES; face++) {
            karst_tile_key key = face < KARST_FACES ? neighbour(reshaped[i], face) : reshaped[i];
            karstd_tree_node *leaf = karstd_tree_find(tree, key);
            if (leaf && leaf->hash)
                set_skirts(tree, leaf, key, karstd_tree_skirts(tree, key), changes);
        }
    }
    karst_buffer_free(&tree->reshaped);
    tree->is_all_reshaped = false;
}
