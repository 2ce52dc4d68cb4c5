/* This finishes a mesh in memory that grows as needed. */
#ifndef KARST_PROTO_FINISHING_H
#define KARST_PROTO_FINISHING_H

#include "base/buffer.h"
#include "core/karst_finish.h"

/* It is karst_finish_mesh. The result lives in `room`, which stays empty, until its next use. */
static inline karst_status karst_finish_in(karst_buffer *room, const karst_scratch *scratch,
                                           const karst_mesh *mesh, const karst_finish *finish,
                                           karst_finished_mesh *finished)
{
    size_t size = karst_finish_size(mesh, finish);
    return karst_finish_mesh(size ? karst_buffer_reserve(room, size) : NULL, size, scratch, mesh,
                             finish, finished);
}

#endif
