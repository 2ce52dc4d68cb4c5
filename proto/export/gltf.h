/* Tiles as binary glTF 2.0: Y up, metres, tile-local positions with the origin in each node. */
#ifndef KARST_PROTO_EXPORT_GLTF_H
#define KARST_PROTO_EXPORT_GLTF_H

#include "proto/buffer.h"
#include "proto/problem.h"

/* Appends a whole .glb of one mesh, which has at least one triangle. `plan` gives the palette. */
karst_status karst_glb_of_tile(const karst_plan *plan, karst_tile_key key, const karst_mesh *mesh,
                               karst_buffer *glb, karst_problem *problem);

#endif
