/* This search finds the pieces of rock that an edit's strokes have cut off.
 *
 * Rock is joined along the axes. From each voxel beside one that was dug, a flood goes through the
 * rock until it proves to be *anchored*: too large, or joined to what is indestructible. If it ends
 * before that, it has found a piece. A second flood, through the pieces and what was dug, tells
 * whether a piece had been anchored. If not, it is part of a small floating island, and the largest
 * part of that stays. */
#ifndef KARST_RUNTIME_WORLDS_PIECES_H
#define KARST_RUNTIME_WORLDS_PIECES_H

#include "runtime/worlds/voxel_map.h"

enum {
    /* docs/editing.md states these limits of a piece, in voxels. */
    KARSTD_PIECE_VOLUME = 32768,
    KARSTD_PIECE_SPAN = 128,
    KARSTD_FREE_MARK = 128 /* The search leaves this mark of the map to its owner. */
};

typedef struct karstd_piece {
    size_t first, count; /* It has these of the search's voxels. */
    size_t faces;        /* This many lie open to the air, and each is a vertex of its mesh. */
    karstd_voxel seed;   /* Its flood began here. */
    karst_region bounds;
    bool is_cut_off;
} karstd_piece;

/* The owner zeroes this, and initialises the map. */
typedef struct karstd_piece_search {
    karstd_voxel_map map;
    karst_buffer pieces, voxels; /* They hold karstd_piece and karstd_voxel values. */

    /* The rest is where the search stands. */
    const karstd_link *replacement; /* This one of the draft's is being looked through. */
    int32_t next_point;
    bool is_sorted; /* All pieces are found, and in the order of their seeds. */
    size_t next_piece;
    karstd_piece flood; /* Its voxels are the last ones. */
    karst_buffer stack;
} karstd_piece_search;

void karstd_piece_search_free(karstd_piece_search *search);
size_t karstd_piece_search_bytes(const karstd_piece_search *search);

/* Works while the map's slice lasts, and tells whether all pieces are found and judged. The draft
 * must not change meanwhile. */
bool karstd_piece_search_run(karstd_piece_search *search);

static inline const karstd_voxel *karstd_piece_voxels(const karstd_piece_search *search,
                                                      const karstd_piece *piece)
{
    return (const karstd_voxel *)(const void *)search->voxels.bytes + piece->first;
}

#endif
