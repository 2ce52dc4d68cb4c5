/* PRODUCT_BUFFERS: a mesh as plain little-endian arrays, for clients without the core.
 *
 *     uint32 vertex_count, index_count, index_size (2 or 4), surface_vertex_count,
 *            surface_index_count
 *     uint32 first, count       of each of the six skirts, in indices
 *     uint16 positions[3 * vertex_count]
 *     int16  normals[3 * vertex_count]
 *            indices[index_count]
 *     uint8  materials[vertex_count]
 *
 * Every array is aligned for its type. Units and order are those of karst_mesh. */
#ifndef KARST_PROTO_BUFFERS_H
#define KARST_PROTO_BUFFERS_H

#include "core/karst_core.h"

size_t karst_buffers_size(const karst_mesh *mesh);

void karst_buffers_write(const karst_mesh *mesh, uint8_t *bytes);

#endif
