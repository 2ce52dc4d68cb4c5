#include "runtime/views/tree.h"

#include <stdlib.h>

#include "base/process.h"

static void clear(karstd_tree *tree, karstd_spot *spot,
                  karst_tile_key key) /* NOLINT(misc-no-recursion): as deep as the LODs. */
{
    for (int child = 0; spot->children && child < 8; child++)
        clear(tree, &spot->children[child], karstd_child_key(key, child));
    if (spot->shown)
        karstd_append(&tree->drops, &key, sizeof key);
    tree->leaves -= spot->children ? 7 : 0;
    tree->size -= spot->size;
    free(spot->children);
    *spot = (karstd_spot){.busy = spot->busy};
}

void karstd_tree_free(karstd_tree *tree)
{
    for (size_t i = 0; i < tree->root_count; i++)
        clear(tree, &tree->roots[i].spot, tree->roots[i].key);
    free(tree->roots);
    karst_buffer_free(&tree->drops);
    karst_buffer_free(&tree->reshaped);
}

/* The tiles beside a merged one may have had neighbours of their own LOD inside it. */
static void note_reshaped(karstd_tree *tree, const karstd_spot *spot,
                          karst_tile_key key) /* NOLINT(misc-no-recursion) */
{
    karstd_append(&tree->reshaped, &key, sizeof key);
    for (int child = 0; spot->children && child < 8; child++)
        note_reshaped(tree, &spot->children[child], karstd_child_key(key, child));
}

void karstd_tree_clear(karstd_tree *tree, karstd_spot *spot, karst_tile_key key)
{
    if (spot->children && tree->size > 0)
        note_reshaped(tree, spot, key);
    clear(tree, spot, key);
}

void karstd_tree_split(karstd_tree *tree, karstd_spot *spot, karst_tile_key key)
{
    karstd_tree_clear(tree, spot, key);
    spot->children = karstd_alloc(8 * sizeof *spot->children);
    tree->leaves += 7;
    if (tree->size > 0)
        note_reshaped(tree, spot, key);
}

void karstd_tree_show(karstd_tree *tree, karstd_spot *spot, uint64_t hash, uint32_t size)
{
    tree->size = tree->size - spot->size + size;
    spot->hash = hash;
    spot->size = size;
    spot->shown = true;
}

static karst_tile_key ancestor(karst_tile_key key, int32_t lod)
{
    int32_t up = lod - key.lod;
    return (karst_tile_key){lod, key.x >> up, key.y >> up, key.z >> up};
}

static karstd_spot *child_toward(const karstd_spot *spot, int32_t lod, karst_tile_key key)
{
    karst_tile_key next = ancestor(key, lod - 1);
    return &spot->children[(next.x & 1) | (next.y & 1) << 1 | (next.z & 1) << 2];
}

static karstd_spot *root_of(const karstd_tree *tree, karst_tile_key key)
{
    karst_tile_key top = ancestor(key, KARST_LOD_MAX);
    for (karstd_root *root = tree->roots; tree->roots && root < tree->roots + tree->root_count;
         root++) {
        if (root->key.x == top.x && root->key.y == top.y && root->key.z == top.z)
            return &root->spot;
    }
    return NULL;
}

karstd_spot *karstd_tree_find(const karstd_tree *tree, karst_tile_key key)
{
    karstd_spot *spot = root_of(tree, key);
    for (int32_t lod = KARST_LOD_MAX; spot && lod > key.lod; lod--)
        spot = spot->children ? child_toward(spot, lod, key) : NULL;
    return spot;
}

karstd_spot *karstd_tree_reach(karstd_tree *tree, karst_tile_key key)
{
    karstd_spot *spot = root_of(tree, key);
    if (!spot) {
        tree->roots =
            karstd_must(realloc(tree->roots, (tree->root_count + 1) * sizeof *tree->roots));
        tree->roots[tree->root_count] = (karstd_root){ancestor(key, KARST_LOD_MAX)};
        spot = &tree->roots[tree->root_count++].spot;
    }
    for (int32_t lod = KARST_LOD_MAX; lod > key.lod; lod--) {
        if (spot->shown)
            return NULL;
        if (!spot->children)
            karstd_tree_split(tree, spot, ancestor(key, lod));
        spot = child_toward(spot, lod, key);
    }
    return spot;
}

void karstd_tree_prune(karstd_tree *tree)
{
    size_t kept = 0;
    for (size_t i = 0; i < tree->root_count; i++) {
        const karstd_spot *spot = &tree->roots[i].spot;
        if (spot->children || spot->shown || spot->busy)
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
        const karstd_spot *beside = karstd_tree_find(tree, karstd_neighbour(key, face));
        /* A root that is not there has no children either. */
        mask |= (uint8_t)((beside ? beside->children != NULL : key.lod < KARST_LOD_MAX) << face);
    }
    return mask;
}
