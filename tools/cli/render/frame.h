/* A frame holds what the camera sees at each sample, before any light. */
#ifndef KARST_TOOLS_CLI_RENDER_FRAME_H
#define KARST_TOOLS_CLI_RENDER_FRAME_H

#include "core/karst_water.h"
#include "tools/cli/render/camera.h"
#include "tools/cli/source.h"

typedef enum render_kind {
    RENDER_NOTHING,
    RENDER_SURFACE,
    RENDER_CUT, /* This is rock in the plane at which a parallel view starts. */
    RENDER_ROUTE,
    RENDER_PROP,
    RENDER_GLOWING_PROP
} render_kind;

typedef struct render_sample {
    float depth;
    int8_t normal[3];
    uint8_t color[3]; /* It is in sRGB. */
    uint8_t kind, lod;
} render_sample;

typedef struct render_frame {
    render_camera camera;
    render_sample *samples; /* They are zeroed at first. */
    render_sample *water; /* These are the nearest surfaces of water, whatever lies before them. */
} render_frame;

static inline render_sample *render_sample_at(const render_frame *frame, int x, int y)
{
    return &frame->samples[(size_t)y * (size_t)frame->camera.width + (size_t)x];
}

/* ---- raster.c ---- */

void render_mesh(const render_frame *frame, karst_tile_key key, const karst_finished_mesh *mesh,
                 const karst_colors *colors);

/* This draws a flat triangle if it runs anticlockwise as the eye sees it. Its corners count from
 * the eye, along the world's axes. */
void render_facet(const render_frame *frame, const vec corners[3], uint32_t color, uint8_t kind);

/* Places are in the world's voxels. A parallel view shows routes through rock. */
void render_route(const render_frame *frame, const karst_route *route);

/* ---- props.c ---- */

void render_prop(const render_frame *frame, const karst_prop *prop);

/* ---- water.c ---- */

karst_status render_water(const render_frame *frame, cli_source *source, const karst_tile_key *keys,
                          uint32_t count);

/* ---- cut.c: call these two in this order, once the meshes are in ---- */

void render_cut_density(const render_frame *frame, karst_tile_key key, const uint8_t *brick);
void render_cut_materials(const render_frame *frame, karst_tile_key key, const uint8_t *brick,
                          const karst_colors *colors);

/* ---- scene.c ---- */

/* This draws all tiles in view. With a `lod` of -1 they get coarser with distance. */
karst_status render_scene(const render_frame *frame, cli_source *source, int32_t lod,
                          bool with_props, uint32_t *tiles);

/* ---- shade.c ---- */

enum {
    RENDER_OVERSAMPLING = 2 /* A pixel has this many samples along each side. */
};

/* This lights the frame into pixels of three bytes. `grid` adds the borders of tiles. */
void render_shade(const render_frame *frame, const karst_plan *plan, bool grid, uint8_t *pixels);

#endif
