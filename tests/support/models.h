/* Models in binary glTF, and terrains whose stamps use them. Lengths are glTF's: metres, y up. */
#ifndef KARST_TESTS_MODELS_H
#define KARST_TESTS_MODELS_H

#include "tests/support/edits.h"

#include "runtime/layout/asset_files.h"

/* `members` are those of the file's JSON, without the braces. All results are freed by the caller.
 */
karst_buffer glb_of(const char *members, const void *binary, size_t size);

/* A file whose mesh 0 has these corners, three floats each. `nodes` is a JSON list, of which the
 * first is the scene's. It may be NULL. */
karst_buffer glb_of_corners(const karst_buffer *corners, const char *nodes);

/* Both append corners. A torus lies level around the origin, and has seams as tools make them. */
void add_box(karst_buffer *corners, const float low[3], const float high[3]);
void add_torus(karst_buffer *corners, double radius, double tube, int segments);

/* Both convert a file, which must succeed. The first frees it. */
karst_buffer mesh_asset_of(karst_buffer file, int32_t resolution);
karst_buffer list_asset_of(const char *table);

/* Any mesh or list that the layout names is the one given, whose bytes are borrowed. It gives NULL
 * if the plan fails. */
karst_terrain *terrain_with(const char *layout, const karst_buffer *mesh, const karst_buffer *list,
                            karst_problem *problem);

/* It appends text, and keeps a NUL after the buffer's end. */
void add_text(karst_buffer *text, const char *format, ...) KARST_PRINTF(2, 3);

#endif
