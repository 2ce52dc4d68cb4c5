/* A *subtree* lists a few levels of a world's octree for a client that chooses tiles by itself, as
 * those of 3D Tiles do. Its *levels* are the LODs, and go on above them with cubes that have no
 * mesh. It has each tile that is needed to draw any mix of levels without a gap, and leaves out all
 * that is proven to have nothing at any level. */
#ifndef KARST_RUNTIME_WORLDS_SUBTREE_H
#define KARST_RUNTIME_WORLDS_SUBTREE_H

#include "runtime/worlds/pacer.h"
#include "runtime/worlds/workers.h"

enum {
    KARSTD_SUBTREE_LEVELS = 2, /* A subtree ends at the next level that is a multiple of this. */
    /* A region has at most 5 top tiles along each axis. A subtree has at most 1 + 8 + 64 nodes. */
    KARSTD_SUBTREE_NODES = 125
};

typedef struct karstd_subtree_node {
    karst_tile_key key; /* Its `lod` is the level. */
    int32_t parent;     /* This is an index among the nodes, or -1. A parent comes first. */
    karst_tile_state state;
    bool has_mesh;     /* It has ground, water or skirts that must be drawn. */
    bool has_children; /* Some of them are listed. */
    bool goes_on;      /* Finer levels may differ from it. */
    bool is_link;      /* It goes on in a subtree of its own. */
    /* These voxels hold its mesh and those of all finer levels. A node is listed if it has any. */
    karst_region bounds;
} karstd_subtree_node;

/* Bit u of row v is set where a lattice point on a tile's face is air. */
typedef struct karstd_tile_faces {
    uint64_t air[KARST_FACES][KARST_TILE_CELLS + 1];
} karstd_tile_faces;

/* Its maker sets the first three fields, and zeroes the rest. */
typedef struct karstd_subtree {
    karst_region region; /* Only tiles that meet this are listed. */
    bool is_top;         /* If so, it lists the region's top tiles, and has no root. */
    karst_tile_key root;

    bool is_done;
    int32_t count;
    karstd_subtree_node nodes[KARSTD_SUBTREE_NODES];

    int32_t ancestors_done, nodes_done, proofs_done;
    karstd_tile_faces faces[KARST_LOD_MAX + 1]; /* They are those of the last tile at each LOD. */
} karstd_subtree;

/* Returns the level of a region's top tiles, which are at most half as long as it is. */
int32_t karstd_top_level(const karst_region *region);

/* Tells whether a key of any numbers is that of a tile which meets the region, at or under its top
 * level. */
bool karstd_region_has_tile(const karst_region *region, karst_tile_key key);

/* Goes on until the subtree is done or the pacer pauses. A step is at most one tile's work. */
karst_status karstd_subtree_list(karstd_subtree *subtree, karstd_revision *revision,
                                 karst_pacer pacer);

static inline bool karstd_subtree_lists(const karstd_subtree_node *node)
{
    return node->bounds.low[0] <= node->bounds.high[0];
}

#endif
