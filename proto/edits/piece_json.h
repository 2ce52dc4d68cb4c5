/* This file writes loose pieces as JSON. */
#ifndef KARST_PROTO_EDITS_PIECE_JSON_H
#define KARST_PROTO_EDITS_PIECE_JSON_H

#include "core/karst_edit.h"
#include "proto/json/write.h"

/* It gives a piece's volume by material and its centre. */
json_t *karst_json_piece(const karst_piece *piece, karst_legend legend);

/* It appends one line: the reply, which it takes over, with the list `detached` of the pieces and
 * their meshes. It returns false without memory. */
bool karst_json_print_detached(json_t *reply, const karst_piece *const *pieces, size_t count,
                               karst_legend legend, karst_buffer *text);

#endif
