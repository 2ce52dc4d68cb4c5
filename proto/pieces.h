/* These functions turn the messages of loose pieces into structs. */
#ifndef KARST_PROTO_PIECES_H
#define KARST_PROTO_PIECES_H

#include <stdbool.h>

#include "core/karst_edit.h"
#include "proto/karst.pb-c.h"

/* It tells whether each piece's lists agree in length, and its indices are those of its vertices.
 * The functions below take only such pieces. */
bool karst_pieces_are_sound(Karst__V1__Piece *const *pieces, size_t count);

/* The pieces are copied whole, into that many bytes of memory that is aligned to 8. */
size_t karst_pieces_size(Karst__V1__Piece *const *pieces, size_t count);
const karst_piece *const *karst_pieces_of_messages(Karst__V1__Piece *const *pieces, size_t count,
                                                   void *memory);

#endif
