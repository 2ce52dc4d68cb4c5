/* This file adds light, fog and water. Colours are linear until the last step, with a gamma of
 * 2. */
#include "tools/cli/render/frame.h"

typedef struct lighting {
    const render_frame *frame;
    const karst_plan *plan;
    bool grid;
} lighting;

static int32_t strate_index(const lighting *in, vec place)
{
    double z = in->frame->camera.eye[2] + place.z;
    return karst_plan_strate_at(in->plan, (int64_t)(z * KARST_UNIT));
}

static const karst_strate_info *strate_at(const lighting *in, vec place)
{
    return karst_plan_strate(in->plan, strate_index(in, place));
}

static float unit_clamp(float value)
{
    return fminf(fmaxf(value, 0), 1);
}

/* This returns the share of light that reaches a sample past what stands around it in the
 * picture. */
static float openness(const render_frame *frame, int x, int y, vec place, vec normal)
{
    enum {
        TAPS = 12
    };
    static const vec taps[TAPS] = {{0.1F, 0},       {-0.11F, 0.1F},   {0.02F, -0.2F},
                                   {0.16F, 0.21F},  {-0.33F, -0.06F}, {0.34F, -0.22F},
                                   {-0.12F, 0.47F}, {-0.26F, -0.51F}, {0.63F, 0.23F},
                                   {-0.72F, 0.3F},  {0.37F, -0.8F},   {0.3F, 0.95F}};
    const render_camera *camera = &frame->camera;
    float size = (camera->parallel ? 1 : render_sample_at(frame, x, y)->depth) / camera->scale;
    float reach = (float)camera->height / 16, shut = 0;
    for (int i = 0; i < TAPS; i++) {
        /* Each of a pixel's four samples turns the pattern another way. */
        vec tap = x % 2 ? (vec){-taps[i].y, taps[i].x} : taps[i];
        tap = vec_times(tap, y % 2 ? -reach : reach);
        int u = x + (int)tap.x, v = y + (int)tap.y;
        if (u < 0 || v < 0 || u >= camera->width || v >= camera->height ||
            !render_sample_at(frame, u, v)->kind)
            continue;
        vec way =
            vec_minus(render_place_at(camera, u, v, render_sample_at(frame, u, v)->depth), place);
        float length = sqrtf(vec_dot(way, way)) + 1e-3F;
        shut += unit_clamp(vec_dot(way, normal) / length - 0.1F) *
                unit_clamp(2 - length / (2 * reach * size));
    }
    return unit_clamp(1 - 1.7F * shut / TAPS);
}

static vec light_outdoors(vec normal, float open)
{
    vec sky = vec_mix((vec){0.16F, 0.14F, 0.12F}, (vec){0.34F, 0.42F, 0.56F}, normal.z / 2 + 0.5F);
    float sun = unit_clamp(vec_dot(normal, vec_unit((vec){-0.75F, -0.25F, 0.6F})) * 0.85F + 0.15F);
    return vec_add(vec_times(sky, open),
                   vec_times((vec){1.15F, 1.03F, 0.84F}, sun * (0.5F + open / 2)));
}

/* Light comes from a lamp beside the eye, and from a cool glow above that keeps far shapes
 * readable. */
static vec light_indoors(const render_camera *camera, vec place, vec normal, float open)
{
    vec lamp = vec_add(vec_times(camera->right, -7), vec_times(camera->up, 5));
    vec way =
        camera->parallel ? vec_minus(lamp, vec_times(camera->forward, 9)) : vec_minus(lamp, place);
    float glow =
        unit_clamp(vec_dot(normal, vec_unit(way))) * 0.95F / (1 + vec_dot(way, way) / 22000);
    float above = 0.75F + 0.45F * normal.z + 0.25F * normal.y;
    return vec_times(vec_add(vec_times((vec){1, 0.88F, 0.7F}, glow),
                             vec_times((vec){0.42F, 0.5F, 0.62F}, above)),
                     open);
}

static vec backdrop(const render_camera *camera, const karst_strate_info *strate, vec place)
{
    if (!strate->open_sky)
        return (vec){0.025F, 0.035F, 0.06F};
    float height = camera->parallel ? 0.15F : unit_clamp(vec_unit(place).z * 2.2F);
    return vec_mix((vec){0.66F, 0.75F, 0.86F}, (vec){0.17F, 0.36F, 0.75F}, sqrtf(height));
}

/* This returns the share of the way from `start` to `end` that lies in the strate's water. */
static float wet_share(const lighting *in, const karst_strate_info *strate, vec start, vec end)
{
    double eye = in->frame->camera.eye[2];
    float water = (float)((double)strate->water / KARST_UNIT - eye),
          bottom = (float)(strate->bottom - 4 - eye);
    float low = fminf(start.z, end.z), high = fmaxf(start.z, end.z) + 1e-3F;
    return strate->water == KARST_DRY
               ? 0
               : unit_clamp((fminf(high, water) - fmaxf(low, bottom)) / (high - low));
}

static vec through_water(vec color, float length, bool outdoors)
{
    vec deep = outdoors ? (vec){0.03F, 0.16F, 0.3F} : (vec){0.01F, 0.09F, 0.15F};
    float murk = outdoors ? 0.06F : 0.008F;
    vec tinted = {color.x * 0.55F, color.y * 0.85F, color.z};
    return length > 0 ? vec_mix(deep, tinted, 0.8F * expf(-length * murk)) : color;
}

/* Water by columns is known only by its surface. The way is wet beyond one that it meets from
 * above, and before one that it meets from below. */
static vec behind_surface(const lighting *in, int x, int y, vec color, float *depth)
{
    const render_camera *camera = &in->frame->camera;
    const render_sample *water = &in->frame->water[(size_t)y * (size_t)camera->width + (size_t)x];
    if (!water->kind || water->depth >= *depth)
        return color;
    if (water->normal[2] < 0)
        return through_water(color, water->depth, true);
    vec place = render_place_at(camera, x, y, water->depth);
    vec way = vec_unit(vec_minus(place, render_place_at(camera, x, y, 0)));
    float length = (*depth - water->depth) / vec_dot(way, camera->forward);
    float grazing = powf(1 + fminf(way.z, 0), 5);
    vec sky = backdrop(camera, strate_at(in, place), (vec){way.x, way.y, 0.1F - way.z});
    *depth = water->depth;
    /* Light has come down through the water too. */
    return vec_mix(through_water(color, length * (0.3F - way.z) + 1e-3F, true), sky,
                   0.03F + 0.6F * grazing);
}

static bool is_on_grid(const render_camera *camera, const render_sample *sample, vec place,
                       vec normal)
{
    const float parts[3] = {place.x, place.y, place.z}, facing[3] = {normal.x, normal.y, normal.z};
    double side = KARST_TILE_CELLS << sample->lod,
           size = (camera->parallel ? 1 : sample->depth) / camera->scale;
    bool on = false;
    for (int axis = 0; axis < 3; axis++)
        on |= fabs(remainder(camera->eye[axis] + parts[axis], side)) <
              1.2 * size * sqrt(fmax(0.98 - facing[axis] * facing[axis], 0));
    return on;
}

static vec color_of_rock(const lighting *in, int x, int y, vec place)
{
    const render_camera *camera = &in->frame->camera;
    const render_sample *sample = render_sample_at(in->frame, x, y);
    bool cut = sample->kind == RENDER_CUT;
    vec normal = cut ? camera->forward
                     : vec_unit((vec){sample->normal[0], sample->normal[1], sample->normal[2]});
    if (in->grid && sample->kind < RENDER_PROP && is_on_grid(camera, sample, place, normal))
        return sample->lod % 2 ? (vec){0.1F, 0.8F, 1} : (vec){1, 0.85F, 0.1F};
    vec light = {0.2F, 0.2F, 0.2F};
    if (sample->kind == RENDER_GLOWING_PROP)
        light = vec_times((vec){1, 1, 1}, 1.1F + 0.3F * normal.z + 0.15F * normal.x);
    else if (!cut && strate_at(in, place)->open_sky)
        light = light_outdoors(normal, openness(in->frame, x, y, place, normal));
    else if (!cut)
        light = light_indoors(camera, place, normal, openness(in->frame, x, y, place, normal));
    vec own = vec_times((vec){sample->color[0], sample->color[1], sample->color[2]}, 1.0F / 255);
    return (vec){own.x * own.x * light.x, own.y * own.y * light.y, own.z * own.z * light.z};
}

static vec color_of_sample(const lighting *in, int x, int y)
{
    const render_camera *camera = &in->frame->camera;
    const render_sample *sample = render_sample_at(in->frame, x, y);
    if (sample->kind == RENDER_ROUTE)
        return (vec){1, 0.04F, 0.12F};
    float depth = sample->kind ? sample->depth : camera->far;
    vec start = render_place_at(camera, x, y, 0), place = render_place_at(camera, x, y, depth);
    if (sample->kind == RENDER_CUT)
        return color_of_rock(in, x, y, place);
    const karst_strate_info *strate = strate_at(in, start);
    vec air = backdrop(camera, strate, place);
    vec color = sample->kind ? color_of_rock(in, x, y, place) : air;
    bool by_columns = karst_plan_has_water_by_columns(in->plan, strate_index(in, start));
    float wet = by_columns ? 0 : wet_share(in, strate, start, place);
    color = by_columns ? behind_surface(in, x, y, color, &depth)
                       : through_water(color, wet * depth, strate->open_sky);
    float far = depth / camera->far;
    if (camera->parallel && strate->open_sky)
        return color;
    vec fog = through_water(air, wet > 0.99F ? 1e4F : 0, strate->open_sky);
    return vec_mix(color, fog, strate->open_sky ? far * sqrtf(far) : far * far * (3 - 2 * far));
}

void render_shade(const render_frame *frame, const karst_plan *plan, bool grid, uint8_t *pixels)
{
    enum {
        STEP = RENDER_OVERSAMPLING
    };
    const lighting in = {frame, plan, grid};
    for (int y = 0; y < frame->camera.height; y += STEP) {
        for (int x = 0; x < frame->camera.width; x += STEP, pixels += 3) {
            vec sum = {0};
            for (int i = 0; i < STEP * STEP; i++)
                sum = vec_add(sum, color_of_sample(&in, x + i % STEP, y + i / STEP));
            const float parts[3] = {sum.x, sum.y, sum.z};
            for (int channel = 0; channel < 3; channel++)
                pixels[channel] =
                    (uint8_t)(255 * sqrtf(unit_clamp(parts[channel] / (STEP * STEP))));
        }
    }
}
