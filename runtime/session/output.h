/* An output holds frames on their way to a client. It refers to tiles' bytes, and does not copy
 * them. */
#ifndef KARST_RUNTIME_SESSION_OUTPUT_H
#define KARST_RUNTIME_SESSION_OUTPUT_H

#include <uv.h>

#include "base/buffer.h"
#include "proto/karst.pb-c.h"
#include "runtime/store/tile.h"

/* A zeroed output is empty. */
typedef struct karstd_output {
    karst_buffer text;    /* It holds everything but the tiles' bytes. */
    karst_buffer splices; /* It tells where in `text` each tile belongs. */
    size_t size;          /* It counts the bytes of both together. */
    /* A frame was left out for lack of memory. All later ones are too, since the client must not
     * take them for a whole answer. */
    bool lacks_memory;
} karstd_output;

/* Appends one frame. `tile` is the tile whose bytes the reply points to, or NULL. */
void karstd_output_add(karstd_output *output, const Karst__V1__Reply *reply, karstd_tile *tile);

/* Appends bytes, whose buffer it may take over. Without memory it returns false, and adds none. */
bool karstd_output_take(karstd_output *output, karst_buffer *bytes);

/* Appends a tile's bytes alone. */
void karstd_output_add_tile(karstd_output *output, karstd_tile *tile);

/* Appends a copy of any bytes. */
void karstd_output_add_bytes(karstd_output *output, const void *bytes, size_t size);

/* Appends all of `from`, and leaves that empty. Without memory it returns false, and moves none. */
bool karstd_output_move(karstd_output *output, karstd_output *from);

/* Appends uv_buf_t runs that make up the whole stream, and last until the output changes. */
void karstd_output_gather(const karstd_output *output, karst_buffer *runs);

/* Appends the whole stream. */
void karstd_output_copy(const karstd_output *output, karst_buffer *bytes);

/* Releases everything, and leaves the output empty. */
void karstd_output_free(karstd_output *output);

#endif
