/* This file draws, from bricks, the face of the rock where a parallel view starts. */
#include "tools/cli/render/frame.h"

#include "base/bytes.h"

typedef struct cut {
    const uint8_t *brick;
    const karst_colors *colors; /* It is NULL for a brick of density. */
    uint8_t lod;
} cut;

/* This returns a corner of the cell around a place, which is in cells from the brick's first
 * sample. */
static size_t corner_of(vec place, int corner, float *weight)
{
    const float parts[3] = {place.x, place.y, place.z};
    size_t index = 0;
    *weight = 1;
    for (int axis = 2; axis >= 0; axis--) {
        float fraction = parts[axis] - floorf(parts[axis]);
        index = index * KARST_BRICK_SIDE + (size_t)parts[axis] + (size_t)(corner >> axis & 1);
        *weight *= corner >> axis & 1 ? fraction : 1 - fraction;
    }
    return index;
}

static void mark_rock(const cut *on, vec place, render_sample *sample)
{
    float density = 0, weight;
    for (int corner = 0; corner < 8; corner++) {
        size_t index = corner_of(place, corner, &weight);
        density += weight * (float)(int16_t)karst_load16(on->brick + 2 * index);
    }
    if (density < 0)
        *sample = (render_sample){.kind = RENDER_CUT, .lod = on->lod};
}

static void color_rock(const cut *on, vec place, render_sample *sample)
{
    float most = -1, weight;
    for (int corner = 0; corner < 8 && sample->kind == RENDER_CUT; corner++) {
        uint8_t material = on->brick[corner_of(place, corner, &weight)];
        if (material == 0 || weight <= most)
            continue;
        most = weight;
        for (int channel = 0; channel < 3; channel++)
            sample->color[channel] = (uint8_t)(on->colors->colors[material] >> (16 - 8 * channel));
    }
}

/* Tiles overlap a little, so that rounding leaves no sample between two. */
static bool is_inside(vec place)
{
    return fminf(place.x, fminf(place.y, place.z)) > 0.99F &&
           fmaxf(place.x, fmaxf(place.y, place.z)) < KARST_TILE_CELLS + 1.01F;
}

static void draw_cut(const render_frame *frame, karst_tile_key key, const cut *on)
{
    const render_camera *camera = &frame->camera;
    double side = KARST_TILE_CELLS << key.lod, cell = 1 << key.lod;
    vec first =
        render_from_eye(camera, key.x * side - cell, key.y * side - cell, key.z * side - cell);
    vec middle =
        render_from_eye(camera, (key.x + 0.5) * side, (key.y + 0.5) * side, (key.z + 0.5) * side);
    vec at = render_project(camera, render_in_view(camera, middle));
    float reach = (float)side * camera->scale * 0.87F + 1;
    int right = (int)fminf(at.x + reach, (float)camera->width),
        bottom = (int)fminf(at.y + reach, (float)camera->height);
    for (int y = (int)fmaxf(at.y - reach, 0); y < bottom; y++) {
        for (int x = (int)fmaxf(at.x - reach, 0); x < right; x++) {
            vec place =
                vec_times(vec_minus(render_place_at(camera, x, y, 0), first), (float)(1 / cell));
            if (is_inside(place))
                (on->colors ? color_rock : mark_rock)(on, place, render_sample_at(frame, x, y));
        }
    }
}

void render_cut_density(const render_frame *frame, karst_tile_key key, const uint8_t *brick)
{
    draw_cut(frame, key, &(cut){brick, NULL, (uint8_t)key.lod});
}

void render_cut_materials(const render_frame *frame, karst_tile_key key, const uint8_t *brick,
                          const karst_colors *colors)
{
    draw_cut(frame, key, &(cut){brick, colors, (uint8_t)key.lod});
}
