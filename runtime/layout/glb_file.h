/* This reads the triangles of a binary glTF 2 file, and nothing else of it. */
#ifndef KARST_RUNTIME_LAYOUT_GLB_FILE_H
#define KARST_RUNTIME_LAYOUT_GLB_FILE_H

#include "base/buffer.h"
#include "base/problem.h"

enum {
    KARST_GLB_TRIANGLES_MAX = 1000000,
    KARST_GLB_JSON_MAX = 8 << 20 /* The file's JSON has at most this many bytes. */
};

/* A corner is in the scene's space: metres, with y up. It may not be finite. */
typedef struct karst_glb_corner {
    double at[3];
} karst_glb_corner;

/* It appends three corners for each triangle of the scene, with their winding kept through mirrors.
 * Any bytes are safe, and the same bytes give the same bits on every machine. */
karst_status karst_glb_read(const karst_buffer *file, karst_buffer *corners,
                            karst_problem *problem);

#endif
