/* This file draws the surface of water that lies by columns, into the frame's own layer for it.
 * Such water does not depend on edits, so the plan gives it. */
#include <stdlib.h>

#include "tools/cli/render/frame.h"
#include "tools/cli/report.h"

static void draw_surface(const render_frame *layer, karst_tile_key key,
                         const karst_water_surface *surface)
{
    double cell = 1 << key.lod, side = KARST_TILE_CELLS * cell;
    for (int32_t y = 0; y < KARST_TILE_CELLS; y++) {
        for (int32_t x = 0; x < KARST_TILE_CELLS; x++) {
            if (!(surface->rows[y] >> x & 1))
                continue;
            vec at[4];
            for (int32_t i = 0; i < 4; i++) {
                int32_t u = x + i % 2, v = y + i / 2;
                at[i] = render_from_eye(
                    &layer->camera, key.x * side + u * cell, key.y * side + v * cell,
                    key.z * side + surface->levels[v * KARST_WATER_SIDE + u] * cell / KARST_UNIT);
            }
            /* The surface is seen from both sides. */
            static const int triangles[4][3] = {{0, 1, 3}, {0, 3, 2}, {3, 1, 0}, {2, 3, 0}};
            for (const int(*corners)[3] = triangles; corners < triangles + 4; corners++)
                render_facet(layer,
                             (vec[]){at[(*corners)[0]], at[(*corners)[1]], at[(*corners)[2]]}, 0,
                             RENDER_SURFACE);
        }
    }
}

karst_status render_water(const render_frame *frame, cli_source *source, const karst_tile_key *keys,
                          uint32_t count)
{
    const karst_plan *plan = source->terrain->plan;
    void *memory = malloc(karst_scratch_size());
    karst_scratch *scratch = karst_scratch_init(memory, karst_scratch_size(), karst_isa_best());
    karst_status status = scratch ? KARST_OK : KARST_ERR_NO_MEMORY;
    const render_frame layer = {frame->camera, frame->water};
    for (const karst_tile_key *key = keys; status == KARST_OK && key < keys + count; key++) {
        karst_water_surface surface;
        status = karst_tile_water(plan, scratch, *key, 0, &surface);
        if (status == KARST_OK && surface.square_count > 0)
            draw_surface(&layer, *key, &surface);
    }
    free(memory);
    return status == KARST_OK ? KARST_OK : cli_no_memory(source->call);
}
