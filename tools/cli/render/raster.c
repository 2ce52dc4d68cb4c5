/* This file draws triangles and lines into a frame. */
#include "tools/cli/render/frame.h"

typedef struct corner {
    vec place; /* It is first in the camera's space, and is then projected. */
    vec normal;
    float shares[KARST_BLEND_SLOTS]; /* They are those of the label's colours. */
} corner;

/* All samples of one triangle share these. */
typedef struct label {
    uint8_t kind, lod;
    uint32_t colors[KARST_BLEND_SLOTS];
    bool is_blended;
} label;

static corner corner_between(const corner *a, const corner *b, float share)
{
    corner between = {vec_mix(a->place, b->place, share), vec_mix(a->normal, b->normal, share)};
    for (int slot = 0; slot < KARST_BLEND_SLOTS; slot++)
        between.shares[slot] = a->shares[slot] + (b->shares[slot] - a->shares[slot]) * share;
    return between;
}

static double twice_area(vec a, vec b, double x, double y)
{
    return ((double)b.y - a.y) * (x - a.x) - ((double)b.x - a.x) * (y - a.y);
}

static vec weighed(vec a, vec b, vec c, const float weights[3])
{
    return vec_add(vec_add(vec_times(a, weights[0]), vec_times(b, weights[1])),
                   vec_times(c, weights[2]));
}

static vec channels_of(uint32_t color)
{
    return (vec){(float)(color >> 16), (float)(color >> 8 & 255), (float)(color & 255)};
}

/* Blended shares change over several cells. Squaring them narrows that, along the same curve. */
static vec color_at(const corner at[3], const float weights[3], const label *of)
{
    vec sum = {0};
    float total = 0;
    for (int slot = 0; slot < KARST_BLEND_SLOTS; slot++) {
        float share = 0;
        for (int i = 0; i < 3; i++)
            share += at[i].shares[slot] * weights[i];
        share *= of->is_blended ? share : 1;
        sum = vec_add(sum, vec_times(channels_of(of->colors[slot]), share));
        total += share;
    }
    return vec_add(vec_times(sum, 1 / total), (vec){0.5F, 0.5F, 0.5F});
}

/* `weights` are the corners' shares on the screen, in any unit. */
static void put_sample(const render_frame *frame, const corner at[3], float weights[3],
                       const label *of, render_sample *sample)
{
    float sum = 0, depth = 0;
    for (int i = 0; i < 3; i++) {
        weights[i] /= frame->camera.parallel ? 1 : at[i].place.z;
        sum += weights[i];
    }
    for (int i = 0; i < 3; i++) {
        weights[i] /= sum;
        depth += weights[i] * at[i].place.z;
    }
    if (depth > frame->camera.far || (sample->kind && depth >= sample->depth))
        return;
    vec normal =
        vec_times(vec_unit(weighed(at[0].normal, at[1].normal, at[2].normal, weights)), 127);
    vec color = color_at(at, weights, of);
    *sample = (render_sample){depth,
                              {(int8_t)normal.x, (int8_t)normal.y, (int8_t)normal.z},
                              {(uint8_t)color.x, (uint8_t)color.y, (uint8_t)color.z},
                              of->kind,
                              of->lod};
}

/* This returns the first sample whose middle is at or past `place`, within 0 to `size`. */
static int sample_from(float place, int size)
{
    return (int)fminf(fmaxf(ceilf(place - 0.5F), 0), (float)size);
}

static void fill_triangle(const render_frame *frame, corner at[3], const label *of)
{
    const render_camera *camera = &frame->camera;
    for (int i = 0; i < 3; i++)
        at[i].place = render_project(camera, at[i].place);
    vec a = at[0].place, b = at[1].place, c = at[2].place;
    if (twice_area(a, b, c.x, c.y) <= 0)
        return;
    int left = sample_from(fminf(a.x, fminf(b.x, c.x)), camera->width);
    int right = sample_from(fmaxf(a.x, fmaxf(b.x, c.x)) + 0.01F, camera->width);
    int bottom = sample_from(fmaxf(a.y, fmaxf(b.y, c.y)) + 0.01F, camera->height);
    for (int y = sample_from(fminf(a.y, fminf(b.y, c.y)), camera->height); y < bottom; y++) {
        for (int x = left; x < right; x++) {
            float weights[3] = {(float)twice_area(b, c, x + 0.5, y + 0.5),
                                (float)twice_area(c, a, x + 0.5, y + 0.5),
                                (float)twice_area(a, b, x + 0.5, y + 0.5)};
            if (weights[0] >= 0 && weights[1] >= 0 && weights[2] >= 0)
                put_sample(frame, at, weights, of, render_sample_at(frame, x, y));
        }
    }
}

/* This keeps what lies beyond the near plane, which is up to four corners. */
static void draw_triangle(const render_frame *frame, const corner at[3], const label *of)
{
    corner kept[4];
    int count = 0;
    for (int i = 0; i < 3; i++) {
        const corner *from = &at[i], *to = &at[(i + 1) % 3];
        float gaps[2] = {from->place.z - frame->camera.near, to->place.z - frame->camera.near};
        if (gaps[0] >= 0)
            kept[count++] = *from;
        if ((gaps[0] >= 0) != (gaps[1] >= 0))
            kept[count++] = corner_between(from, to, gaps[0] / (gaps[0] - gaps[1]));
    }
    for (int i = 2; i < count; i++)
        fill_triangle(frame, (corner[3]){kept[0], kept[i - 1], kept[i]}, of);
}

/* Tiles must agree on a shared vertex to the last bit, so it is placed in doubles first. */
static corner corner_of(const render_camera *camera, karst_tile_key key, const karst_mesh *mesh,
                        size_t vertex)
{
    const uint16_t *at = &mesh->positions[3 * vertex];
    const int16_t *normal = &mesh->normals[3 * vertex];
    double side = KARST_TILE_CELLS << key.lod, unit = (double)(1 << key.lod) / KARST_UNIT;
    vec place = render_from_eye(camera, key.x * side + at[0] * unit, key.y * side + at[1] * unit,
                                key.z * side + at[2] * unit);
    return (corner){render_in_view(camera, place), {normal[0], normal[1], normal[2]}};
}

void render_mesh(const render_frame *frame, karst_tile_key key, const karst_finished_mesh *mesh,
                 const karst_colors *colors)
{
    for (uint32_t i = 0; i < mesh->mesh.index_count; i += 3) {
        corner at[3];
        label of = {RENDER_SURFACE, (uint8_t)key.lod, .is_blended = mesh->blend_ids != NULL};
        for (uint32_t k = 0; k < 3; k++) {
            size_t vertex = mesh->mesh.indices[i + k], first = KARST_BLEND_SLOTS * vertex;
            at[k] = corner_of(&frame->camera, key, &mesh->mesh, vertex);
            for (size_t slot = 0; mesh->blend_ids && slot < KARST_BLEND_SLOTS; slot++) {
                of.colors[slot] = colors->colors[mesh->blend_ids[first + slot]];
                at[k].shares[slot] = mesh->blend_weights[first + slot];
            }
            if (!mesh->blend_ids) {
                of.colors[k] = colors->colors[mesh->mesh.materials[vertex]];
                at[k].shares[k] = 1;
            }
        }
        draw_triangle(frame, at, &of);
    }
}

void render_facet(const render_frame *frame, const vec corners[3], uint32_t color, uint8_t kind)
{
    vec normal = vec_cross(vec_minus(corners[1], corners[0]), vec_minus(corners[2], corners[0]));
    corner at[3];
    for (int k = 0; k < 3; k++)
        at[k] = (corner){render_in_view(&frame->camera, corners[k]), normal, {1}};
    if (vec_dot(normal, normal) > 0)
        draw_triangle(frame, at, &(label){kind, .colors = {color}});
}

static void draw_dot(const render_frame *frame, vec in_view)
{
    enum {
        RADIUS = 3
    };
    const render_camera *camera = &frame->camera;
    if (in_view.z > camera->far || in_view.z < (camera->parallel ? -camera->far : camera->near))
        return;
    vec at = render_project(camera, in_view);
    for (int y = sample_from(at.y - RADIUS, camera->height);
         y < sample_from(at.y + RADIUS, camera->height); y++) {
        for (int x = sample_from(at.x - RADIUS, camera->width);
             x < sample_from(at.x + RADIUS, camera->width); x++) {
            render_sample *sample = render_sample_at(frame, x, y);
            if (camera->parallel || !sample->kind || at.z < sample->depth + 2)
                sample->kind = RENDER_ROUTE;
        }
    }
}

void render_route(const render_frame *frame, const karst_route *route)
{
    const render_camera *camera = &frame->camera;
    vec from = {0};
    for (int32_t i = 0; i < route->point_count; i++) {
        karst_point point = route->points[i];
        vec to = render_in_view(camera, render_from_eye(camera, (double)point.x / KARST_UNIT,
                                                        (double)point.y / KARST_UNIT,
                                                        (double)point.z / KARST_UNIT + 0.5));
        vec way = vec_minus(to, from);
        int steps = i ? (int)(sqrtf(vec_dot(way, way)) * 64) + 1 : 0;
        for (int step = 0; step < steps; step++)
            draw_dot(frame, vec_mix(from, to, (float)step / (float)steps));
        from = to;
    }
}
