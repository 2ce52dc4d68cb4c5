/* This file describes a loose piece for the game: its volumes, its centre and its closed mesh. */
#ifndef KARST_RUNTIME_WORLDS_PIECE_SHAPE_H
#define KARST_RUNTIME_WORLDS_PIECE_SHAPE_H

#include "runtime/worlds/pieces.h"

/* This is a mesh so far, which is made in *cubes* of a tile's size. A zeroed one is empty. */
typedef struct karstd_piece_shape {
    int32_t next_cube;
    karst_buffer positions, normals, materials,
        indices;           /* They are as in Piece, but not centred. */
    karst_buffer on_faces; /* It lists the vertices that another cube may have too. */
} karstd_piece_shape;

/* Leaves the shape empty. */
void karstd_piece_shape_free(karstd_piece_shape *shape);

/* Works while the search's slice lasts, and tells whether the piece has been added to the patch.
 * The shape is then empty again. */
bool karstd_piece_describe(karstd_piece_shape *shape, karstd_piece_search *search,
                           const karstd_piece *piece, karst_buffer *patch);

#endif
