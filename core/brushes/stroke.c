#include "core/brushes/stroke.h"

#include "core/field/plan.h"

/* ---- The tables ---- */

#define BRUSH_ROW(name, constant, number) [constant] = &karst_brush_##name,
#define COUNT_ROW(...) +1 // NOLINT(bugprone-macro-parentheses): it is one term of a sum.
#define SHAPE_ROW(name, constant, number) [constant] = &karst_brush_shape_##name,

const karst_brush *karst_brush_of(karst_stroke_op op)
{
    static const karst_brush *const brushes[] = {KARST_STROKE_OPS(BRUSH_ROW)};
    return op > 0 && op <= KARST_STROKE_OPS(COUNT_ROW) ? brushes[op] : NULL;
}

const karst_brush_shape *karst_brush_shape_of(karst_stroke_shape shape)
{
    static const karst_brush_shape *const shapes[] = {KARST_STROKE_SHAPES(SHAPE_ROW)};
    return shape > 0 && shape <= KARST_STROKE_SHAPES(COUNT_ROW) ? shapes[shape] : NULL;
}

/* Both descriptors start with their kind. */
static const karst_kind *op_kind(int32_t number)
{
    return (const karst_kind *)karst_brush_of(number);
}

static const karst_kind *shape_kind(int32_t number)
{
    return (const karst_kind *)karst_brush_shape_of(number);
}

#define MEMBER(name, type, ...)                                                  \
    {                                                                            \
        {#name, offsetof(karst_stroke, name), sizeof(((karst_stroke *)0)->name), \
         KARST_MEMBER_##type, __VA_ARGS__},                                      \
            "neither its op nor its shape takes '" #name "'"                     \
    }

static const struct stroke_member {
    karst_member member;
    const char *unwanted; /* This is the fault of a stroke that sets the member without cause. */
} STROKE_MEMBERS[] = {
    MEMBER(op, KIND, 1, "--op", "what the stroke does", "dig", .required = 1, .kind = op_kind),
    MEMBER(shape, KIND, 2, "--shape", "by default a sphere, or what the other flags imply",
           .kind = shape_kind),
    MEMBER(center, POINT, 3, "--at", "the centre, or one end of a capsule"),
    MEMBER(end, POINT, 7, "--end", "makes it a capsule that ends here"),
    MEMBER(radius, LENGTH, 6, "--radius", "of a sphere or a capsule", "4"),
    MEMBER(size, SIZE, 10, "--box", "makes it a box with these sides"),
    MEMBER(yaw, ANGLE, 13, "--yaw", "turns the box", .min = -3600, .max = 3600),
    MEMBER(strength, LENGTH, 14, "--strength", "of sculpting, -8 to 8 (default 1)",
           .min = -KARST_STRENGTH_MAX / KARST_UNIT, .max = KARST_STRENGTH_MAX / KARST_UNIT),
    MEMBER(material, MATERIAL, 15, "--material", "to fill or paint with"),
    MEMBER(affects, MATERIALS, 16, "--affects", "changes only these materials")};

const karst_member *karst_stroke_member(int32_t index)
{
    return index >= 0 && index < KARST_COUNT_OF(STROKE_MEMBERS) ? &STROKE_MEMBERS[index].member
                                                                : NULL;
}

/* ---- Checking ---- */

static const char *unwanted_member(const karst_stroke *stroke, uint32_t takes)
{
    static const karst_stroke zeros = {0};
    for (int32_t i = 0; i < KARST_COUNT_OF(STROKE_MEMBERS); i++) {
        const karst_member *member = &STROKE_MEMBERS[i].member;
        if (member->type != KARST_MEMBER_KIND && !(takes >> i & 1) &&
            memcmp((const char *)stroke + member->offset, &zeros, member->size) != 0)
            return STROKE_MEMBERS[i].unwanted;
    }
    return NULL;
}

static const char *material_fault(const karst_plan *plan, const karst_stroke *stroke)
{
    if (stroke->material >= (uint32_t)plan->palette->end)
        return "the material is not in the world's palette";
    for (uint32_t id = 0; id <= KARST_MATERIAL_MAX; id++)
        if (karst_stroke_affects(stroke, id) && (id == 0 || id >= (uint32_t)plan->palette->end))
            return "a material that it affects is not in the world's palette";
    return NULL;
}

#define SPACED_NAME(name, ...) " " #name

static const char *member_fault(const karst_plan *plan, const karst_stroke *stroke)
{
    const karst_brush *brush = karst_brush_of(stroke->op);
    const karst_brush_shape *shape = karst_brush_shape_of(stroke->shape);
    if (!brush || stroke->reserved)
        return "the op must be one of:" KARST_STROKE_OPS(SPACED_NAME);
    if (!shape)
        return "the shape must be one of:" KARST_STROKE_SHAPES(SPACED_NAME);
    const char *fault = unwanted_member(stroke, brush->kind.takes | shape->kind.takes);
    fault = fault ? fault : material_fault(plan, stroke);
    fault = fault || !brush->fault ? fault : brush->fault(stroke);
    return fault ? fault : shape->fault(stroke);
}

static bool is_too_large(const karst_stroke *stroke)
{
    bool has_end = karst_brush_shape_of(stroke->shape)->kind.takes & KARST_TAKES_END;
    karst_point axis = karst_minus(has_end ? stroke->end : stroke->center, stroke->center);
    bool large = stroke->radius > KARST_STROKE_SIZE_MAX / 2;
    for (int i = 0; i < 3; i++)
        large |= stroke->size[i] > KARST_STROKE_SIZE_MAX ||
                 karst_narrow(karst_component(axis, i), KARST_STROKE_SIZE_MAX) !=
                     karst_component(axis, i);
    return large || karst_length(axis) > KARST_STROKE_SIZE_MAX;
}

karst_region karst_stroke_region(const karst_stroke *stroke)
{
    karst_shape shape = karst_brush_shape_of(stroke->shape)->build(stroke);
    karst_point half = {shape.half[0], shape.half[1], shape.half[2]};
    return karst_region_around(karst_minus(shape.anchor, half), karst_plus(shape.anchor, half), 0);
}

const char *karst_stroke_fault(const karst_plan *plan, const karst_stroke *stroke,
                               karst_status *status)
{
    static const char outside[] =
        "it leaves the world, which ends 1073741824 voxels from the origin";
    const char *fault = member_fault(plan, stroke);
    *status = fault ? KARST_ERR_BAD_REQUEST : KARST_ERR_OUT_OF_RANGE;
    if (fault || !karst_point_in_world(stroke->center) || !karst_point_in_world(stroke->end))
        return fault ? fault : outside;
    if (is_too_large(stroke)) {
        *status = KARST_ERR_TOO_LARGE;
        return "a diameter, a side or a capsule's length is over the limit of 1024 voxels";
    }
    karst_region region = karst_stroke_region(stroke);
    if (!karst_region_valid(&region))
        return outside;
    *status = KARST_OK;
    return NULL;
}

bool karst_stroke_is_safe(const karst_stroke *stroke)
{
    const karst_brush *brush = karst_brush_of(stroke->op);
    const karst_brush_shape *shape = karst_brush_shape_of(stroke->shape);
    return brush && shape && stroke->material <= KARST_MATERIAL_MAX &&
           (brush->fault ? !brush->fault(stroke) : stroke->strength == 0) &&
           !shape->fault(stroke) && karst_point_in_world(stroke->center) &&
           karst_point_in_world(stroke->end) && !is_too_large(stroke);
}

/* A stroke pays for whole bricks, so the widest margin is the clamp's width and half of a brick. A
 * short stroke shows at few LODs, and costs less than that. */
enum {
    MARGIN_MIN = 7,
    MARGIN_MAX = 12,
    LENGTH_PER_MARGIN = 8 * KARST_UNIT
};

uint64_t karst_stroke_volume(const karst_stroke *stroke)
{
    const karst_brush_shape *shape = karst_brush_shape_of(stroke->shape);
    if (!shape)
        return 0;
    int32_t margin = MARGIN_MIN + shape->length(stroke) / LENGTH_PER_MARGIN;
    return shape->volume(stroke, (uint64_t)karst_min(margin, MARGIN_MAX));
}

/* The limit counts with the widest margin, as replicas of release 0.1.0 do, so that they accept
 * every edit that passes here. */
karst_status karst_strokes_check(const karst_plan *plan, const karst_stroke *strokes,
                                 uint32_t count)
{
    karst_status status = count > KARST_STROKES_MAX ? KARST_ERR_TOO_LARGE : KARST_OK;
    uint64_t volume = 0;
    for (uint32_t i = 0; i < count && status == KARST_OK; i++) {
        if (!karst_stroke_fault(plan, &strokes[i], &status))
            volume += karst_brush_shape_of(strokes[i].shape)->volume(&strokes[i], MARGIN_MAX);
    }
    return volume > KARST_EDIT_VOLUME_MAX ? KARST_ERR_TOO_LARGE : status;
}

/* A turned box's distance reaches the clamp up to 5.7 cells out, and a tile's materials are
 * decided by samples up to 2 cells beyond it. */
void karst_stroke_bounds(const karst_stroke *stroke, karst_region *bounds)
{
    *bounds = karst_stroke_region(stroke);
}

void karst_tiles_reached(const karst_region *changed, int32_t lod, karst_tile_key *low,
                         karst_tile_key *high)
{
    enum {
        REACH = 8
    };
    lod = karst_clamp(lod, 0, KARST_LOD_MAX);
    int32_t limit = karst_tile_limit(lod), ends[2][3];
    for (int axis = 0; axis < 3; axis++) {
        ends[0][axis] =
            (int32_t)karst_max64((((int64_t)changed->low[axis] >> lod) - REACH) >> 5, -limit);
        ends[1][axis] =
            (int32_t)karst_min64((((int64_t)changed->high[axis] >> lod) + REACH) >> 5, limit - 1);
    }
    *low = (karst_tile_key){lod, ends[0][0], ends[0][1], ends[0][2]};
    *high = (karst_tile_key){lod, ends[1][0], ends[1][1], ends[1][2]};
}
