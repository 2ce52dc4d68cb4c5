/* This file carves the splines that are tunnels. Each segment is a capsule with a floor. */
#include "core/spline/spline.h"

enum {
    /* A lining is this thick, so that it still covers walls which a modifier has roughened. */
    TUNNEL_LINING = KARST_LENGTH(4)
};

/* `grown` moves all its walls outward. */
static karst_shape shape_of_segment(const karst_spline *spline, int32_t segment, int32_t grown)
{
    const karst_spline_node *node = &spline->nodes[segment];
    int32_t radius = spline->values[KARST_SPLINE_WIDTH] / 2, over_floor = radius / 2;
    int64_t rise = node[1].at.z - node->at.z;
    bool has_floor = rise < node->length && -rise < node->length;
    return karst_capsule((karst_capsule_def){
        {karst_raised(node->at, over_floor), karst_raised(node[1].at, over_floor)},
        {radius + grown, radius + grown},
        has_floor ? over_floor + grown : 0});
}

static void carve_segment(void *canvas, const karst_spline *spline, int32_t segment)
{
    uint8_t material = (uint8_t)spline->values[KARST_SPLINE_MATERIAL];
    karst_shape hollow = shape_of_segment(spline, segment, 0);
    karst_carve(canvas, &hollow, 0, material);
    karst_shape lined = shape_of_segment(spline, segment, TUNNEL_LINING);
    karst_tint(canvas, &lined, material);
}

void karst_splines_carve(karst_splines splines, karst_canvas *canvas)
{
    karst_canvas_warp(canvas, NULL);
    for (const karst_spline *spline = splines.at; spline < splines.at + splines.count; spline++) {
        int32_t width = spline->values[KARST_SPLINE_WIDTH];
        if (spline->values[KARST_SPLINE_KIND] != KARST_TUNNEL || !karst_canvas_shows(canvas, width))
            continue;
        karst_region region = karst_canvas_region(canvas, 256);
        for (int axis = 0; axis < 3; axis++) {
            region.low[axis] -= (width + TUNNEL_LINING) / KARST_UNIT + 1;
            region.high[axis] += (width + TUNNEL_LINING) / KARST_UNIT + 1;
        }
        karst_spline_visit(spline, &region, carve_segment, canvas);
    }
}
