/* This file draws stand-ins for the presets' props, and a marker for any other kind. */
#include <float.h>
#include <string.h>

#include "tools/cli/render/frame.h"

enum {
    PARTS_MAX = 4,
    SIDES = 7,
    BLOB_RINGS = 5,
    BARK = 0x5b4230
};

static const float TURN = 6.2831853F;

/* A part is a solid turned about the prop's own z. Lengths are in voxels, at the prop's own size.
 */
typedef struct part {
    enum {
        NONE,
        STEM, /* It narrows from `radius` to `tip`. */
        BLOB  /* It is an ellipsoid. */
    } form;
    float bottom, top, radius, tip;
    uint32_t color;
    /* Unless this is 0, there are so many copies, `spread` from the middle, and each leans outward
     * by `lean` for each voxel of its height. */
    int copies;
    float spread, lean;
    bool glows;
} part;

typedef struct model {
    const char *kind;
    bool is_upright; /* It ignores the slope of its ground. */
    part parts[PARTS_MAX];
} model;

/* Stems start underground, since far ground is coarser than that on which they were placed. */
// clang-format off
static const model MODELS[] = {
    {"oak", true, {{STEM, -3, 15, 1.5F, 0.9F, BARK}, {BLOB, 14, 27, 8, 0, 0x4c7f33},
                   {BLOB, 11, 20, 5.5F, 0, 0x3f7030, 3, 6}}},
    {"pine", true, {{STEM, -3, 10, 0.9F, 0.5F, BARK}, {STEM, 6, 19, 6.5F, 0, 0x2c5a38},
                    {STEM, 13, 26, 4.9F, 0, 0x2f603b}, {STEM, 20, 33, 3.3F, 0, 0x33673f}}},
    {"birch", true, {{STEM, -3, 12, 0.6F, 0.4F, 0xe2ded2}, {BLOB, 9, 21, 4.4F, 0, 0x8fb548}}},
    {"thornbush", false, {{BLOB, -0.6F, 2.8F, 2, 0, 0x6d7038, 3, 1.2F}}},
    {"reeds", true, {{STEM, -1, 5.5F, 0.18F, 0.04F, 0x8a9a48, 6, 0.7F, 0.12F}}},
    {"boulder", false, {{BLOB, -1.5F, 2.7F, 3, 0, 0x86817a}}},
    {"standing-stones", true, {{STEM, -4, 11, 1.9F, 1.4F, 0x8d8f93, 7, 13}}},
    {"stalactite", true, {{STEM, -1, 5, 1, 0, 0xb8ad94}, {STEM, -1, 2.5F, 0.6F, 0, 0xa89d86, 1, 1.1F}}},
    {"mushroom", false, {{STEM, -0.5F, 1.2F, 0.2F, 0.15F, 0xd9d2bd},
                         {BLOB, 0.95F, 1.65F, 0.8F, 0, 0x58e0c0, .glows = true}}},
    {"giant-mushroom", true, {{STEM, -2, 10, 1.2F, 0.7F, 0xcfc8b4},
                              {BLOB, 8.8F, 12.2F, 5.5F, 0, 0xc8603c, .glows = true}}},
    {"glow-worms", true, {{STEM, -1, 5.5F, 0.04F, 0.12F, 0x7fe8ff, 5, 2.5F, .glows = true}}},
    {"torch", false, {{STEM, -0.5F, 1, 0.2F, 0.15F, BARK},
                      {BLOB, 0.8F, 1.8F, 0.5F, 0, 0xffa030, .glows = true}}},
    {"shard", false, {{STEM, -1, 3.5F, 0.6F, 0.1F, 0xc98cf0, 3, 0.4F, 0.35F, true}}},
    {"fern", false, {{STEM, -0.2F, 1.7F, 0.4F, 0, 0x4e9a45, 6, 0.2F, 1.2F}}},
    {"vine", false, {{BLOB, -0.3F, 0.5F, 1, 0, 0x3f7a3a, 3, 0.9F}}},
    {"roots", true, {{STEM, -2, 7, 0.45F, 0.03F, BARK, 3, 0.8F, 0.15F}}},
    {"kelp", true, {{STEM, -1, 11, 0.45F, 0.1F, 0x4c8a3c, 3, 0.6F, 0.08F}}},
    {"anemone", false, {{STEM, -0.3F, 1.4F, 0.16F, 0.1F, 0xff7fa8, 7, 0.3F, 0.65F, true}}},
    {NULL, false, {{STEM, -1, 3, 0.2F, 0.2F, BARK}, {BLOB, 2.5F, 4.5F, 1, 0, 0xf0b955}}},
};
// clang-format on

/* A pose takes a prop's own space to the world's axes, counted from the eye. */
typedef struct pose {
    vec origin, x, y, z;
} pose;

static vec place_of(const pose *at, float x, float y, float z)
{
    return vec_add(vec_add(at->origin, vec_times(at->x, x)),
                   vec_add(vec_times(at->y, y), vec_times(at->z, z)));
}

static pose turned(pose at, float angle)
{
    vec x = vec_add(vec_times(at.x, cosf(angle)), vec_times(at.y, sinf(angle)));
    at.y = vec_add(vec_times(at.x, -sinf(angle)), vec_times(at.y, cosf(angle)));
    at.x = x;
    return at;
}

static pose pose_of(const render_camera *camera, const karst_prop *prop, bool is_upright)
{
    vec up = is_upright ? (vec){0, 0, prop->normal[2] < 0 ? -1.0F : 1.0F}
                        : vec_unit((vec){prop->normal[0], prop->normal[1], prop->normal[2]});
    vec x = vec_unit(vec_cross(fabsf(up.y) < 0.9F ? (vec){0, 1, 0} : (vec){0, 0, 1}, up));
    float scale = (float)prop->scale / (1 << 16);
    pose at = {render_from_eye(camera, (double)prop->position.x / KARST_UNIT,
                               (double)prop->position.y / KARST_UNIT,
                               (double)prop->position.z / KARST_UNIT),
               vec_times(x, scale), vec_times(vec_cross(up, x), scale), vec_times(up, scale)};
    return turned(at, TURN * (float)prop->yaw / KARST_TURN);
}

/* A part's outline has rings from the middle of its bottom to the middle of its top. */
static int ring_count(const part *of)
{
    return of->form == BLOB ? BLOB_RINGS + 2 : 4;
}

static vec corner_of(const pose *at, const part *of, int ring, int side)
{
    float share = ring < 2 ? 0 : 1, radius = (const float[]){0, of->radius, of->tip, 0}[ring % 4];
    if (of->form == BLOB) {
        float angle = TURN / 2 * (float)ring / (BLOB_RINGS + 1);
        share = (1 - cosf(angle)) / 2;
        radius = of->radius * sinf(angle);
    }
    float z = of->bottom + (of->top - of->bottom) * share;
    float angle = TURN * (float)(side % SIDES) / SIDES;
    return place_of(at, of->spread + of->lean * z + radius * cosf(angle), radius * sinf(angle), z);
}

static void draw_part(const render_frame *frame, const pose *at, const part *of)
{
    uint8_t kind = of->glows ? RENDER_GLOWING_PROP : RENDER_PROP;
    for (int ring = 0; ring + 1 < ring_count(of); ring++) {
        for (int side = 0; side < SIDES; side++) {
            vec low = corner_of(at, of, ring, side), high = corner_of(at, of, ring + 1, side + 1);
            render_facet(frame, (vec[3]){low, corner_of(at, of, ring, side + 1), high}, of->color,
                         kind);
            render_facet(frame, (vec[3]){low, high, corner_of(at, of, ring + 1, side)}, of->color,
                         kind);
        }
    }
}

void render_prop(const render_frame *frame, const karst_prop *prop)
{
    const model *like = MODELS;
    while (like->kind && strcmp(like->kind, prop->kind) != 0)
        like++;
    pose at = pose_of(&frame->camera, prop, like->is_upright);
    /* A prop that the plane of a section cut open would look hollow. So it is drawn whole if it
     * stands beyond that plane, and otherwise not at all. */
    render_frame uncut = *frame;
    if (frame->camera.parallel && render_in_view(&frame->camera, at.origin).z < frame->camera.near)
        return;
    uncut.camera.near = frame->camera.parallel ? -FLT_MAX : frame->camera.near;
    for (const part *of = like->parts; of < like->parts + PARTS_MAX && of->form != NONE; of++) {
        int copies = of->copies ? of->copies : 1;
        for (int copy = 0; copy < copies; copy++) {
            pose own = turned(at, TURN * (float)copy / (float)copies);
            /* Copies differ in height, as things that grew do. */
            own.z = vec_times(own.z, 1 - 0.12F * (float)(copy % 3));
            draw_part(&uncut, &own, of);
        }
    }
}
