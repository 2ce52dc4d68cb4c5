/* Writes a subtree as a tileset of 3D Tiles 1.1, in metres with z up. */
#ifndef KARST_SERVER_HTTP_TILESET_H
#define KARST_SERVER_HTTP_TILESET_H

#include <jansson.h>

#include "runtime/worlds/subtree.h"

typedef struct karstd_tileset_def {
    uint32_t max_error; /* Meshes are simplified by this much, in 1/256 cell. */
    bool has_origin;
    double longitude, latitude, height; /* They are in degrees and metres, on WGS 84. */
    /* These follow the URIs of meshes and of subtrees. Each is empty, or starts with '?'. */
    char mesh_query[128], subtree_query[256];
} karstd_tileset_def;

/* The subtree is done. It returns NULL if there is no memory. */
json_t *karstd_json_tileset(const karstd_subtree *subtree, const karstd_tileset_def *def);

#endif
