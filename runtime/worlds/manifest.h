/* A manifest is the JSON that describes a region. Its features are listed first, and then
 * printed one at a time. */
#ifndef KARST_RUNTIME_WORLDS_MANIFEST_H
#define KARST_RUNTIME_WORLDS_MANIFEST_H

#include "base/problem.h"
#include "proto/json/write.h"
#include "proto/terrain.h"
#include "runtime/worlds/pacer.h"

enum {
    KARST_MANIFEST_FEATURES_MAX = 16384 /* The points of routes count too. */
};

/* It starts zeroed. */
typedef struct karst_manifest {
    bool is_done;
    karst_pacer pacer;
    karst_describe_progress listed;
    karst_buffer features, routes, points;
    size_t count; /* This is the number of features and points. */
    bool lacks_memory;
    karst_buffer frame; /* This is the text with both lists empty, and a NUL. */
    /* These tell how much has been printed. */
    size_t frame_done, features_done, routes_done;
} karst_manifest;

void karst_manifest_free(karst_manifest *manifest);

/* It appends to the text until the manifest `is_done`, or the pacer says to pause. */
karst_status karst_manifest_write(karst_manifest *manifest, const karst_terrain *terrain,
                                  const karst_region *region, karst_pacer pacer, karst_buffer *text,
                                  karst_problem *problem);

#endif
