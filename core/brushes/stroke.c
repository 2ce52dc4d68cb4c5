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

static const karst_kind *only_kind(int32_t number)
{
    static const karst_kind air = {"air", "Leaves all that is solid as it is."};
    return number == KARST_ONLY_AIR ? &air : NULL;
}

#define HINTED_MEMBER(hint, name, type, ...)                                       \
    {                                                                              \
        {#name, offsetof(karst_stroke2, name), sizeof(((karst_stroke2 *)0)->name), \
         KARST_MEMBER_##type, __VA_ARGS__},                                        \
            "neither its op nor its shape takes '" #name "'" hint                  \
    }
#define MEMBER(...) HINTED_MEMBER("", __VA_ARGS__)
#define MEMBER_OF(shapes, ...) HINTED_MEMBER(", which is for the shape " shapes, __VA_ARGS__)

static const struct stroke_member {
    karst_member member;
    const char *unwanted; /* This is the fault of a stroke that sets the member without cause. */
} STROKE_MEMBERS[] = {
    MEMBER(op, KIND, 1, "--op", "what the stroke does", "dig", .required = 1, .kind = op_kind),
    MEMBER(shape, KIND, 2, "--shape", "by default a sphere, or what the other flags imply",
           .kind = shape_kind),
    MEMBER(center, POINT, 3, "--at", "the centre, or one end of a capsule"),
    MEMBER_OF("capsule", end, POINT, 7, "--end", "makes it a capsule that ends here"),
    MEMBER(radius, LENGTH, 6, "--radius", "of any shape but a box", "4"),
    MEMBER_OF("box", size, SIZE, 10, "--box", "makes it a box with these sides"),
    MEMBER(yaw, ANGLE, 13, "--yaw", "turns the shape about z", .min = -3600, .max = 3600),
    MEMBER(strength, LENGTH, 14, "--strength",
           "of sculpting, -8 to 8; of the others, 0 to 1 (default 1)"),
    MEMBER(material, MATERIAL, 15, "--material", "to fill or paint with"),
    MEMBER(affects, MATERIALS, 16, "--affects", "changes only these materials"),
    MEMBER(only, CHOICE, 17, "--only", "limits where a fill acts", .kind = only_kind),
    MEMBER(pitch, ANGLE, 18, "--pitch", "turns the shape about y, before its yaw", .min = -3600,
           .max = 3600),
    MEMBER(roll, ANGLE, 19, "--roll", "turns the shape about x, before its pitch", .min = -3600,
           .max = 3600),
    MEMBER_OF("cylinder or cone", height, LENGTH, 20, "--height",
              "makes it a cylinder of this length"),
    MEMBER_OF("cone", top_radius, LENGTH, 21, "--top-radius", "of a cone (default 0)"),
    MEMBER(normal, DIRECTION, 22, "--normal", "the way that flattened ground faces"),
    MEMBER(depth, LENGTH, 25, "--depth", "keeps paint this near to the surface"),
    MEMBER(prop, ID, 26, "--prop", "clears only the prop with this id")};

const karst_member *karst_stroke_member(int32_t index)
{
    return index >= 0 && index < KARST_COUNT_OF(STROKE_MEMBERS) ? &STROKE_MEMBERS[index].member
                                                                : NULL;
}

/* ---- Strokes of any size ---- */

_Static_assert(offsetof(karst_stroke2, rules) == sizeof(karst_stroke) &&
                   offsetof(karst_stroke2, affects) == offsetof(karst_stroke, affects),
               "karst_stroke2 must start as karst_stroke does");

karst_stroke2 karst_stroke_at(const void *strokes, size_t stroke_size, size_t index)
{
    const uint8_t *bytes = (const uint8_t *)strokes + index * stroke_size;
    karst_stroke2 stroke = {0};
    if (stroke_size >= sizeof(karst_stroke))
        memcpy(&stroke, bytes, stroke_size < sizeof stroke ? stroke_size : sizeof stroke);
    else
        stroke.reserved = 1;
    for (size_t i = sizeof stroke; i < stroke_size; i++)
        stroke.reserved |= bytes[i];
    if (stroke.rules == 0)
        stroke.rules = stroke_size == sizeof(karst_stroke) ? 1 : 2;
    return stroke;
}

/* ---- Checking ---- */

static const char *unwanted_member(const karst_stroke2 *stroke, uint32_t takes)
{
    static const karst_stroke2 zeros = {0};
    for (int32_t i = 0; i < KARST_COUNT_OF(STROKE_MEMBERS); i++) {
        const karst_member *member = &STROKE_MEMBERS[i].member;
        if (member->type != KARST_MEMBER_KIND && !(takes >> i & 1) &&
            memcmp((const char *)stroke + member->offset, &zeros, member->size) != 0)
            return STROKE_MEMBERS[i].unwanted;
    }
    return NULL;
}

static const char *material_fault(const karst_plan *plan, const karst_stroke2 *stroke)
{
    if (stroke->material >= (uint32_t)plan->palette->end)
        return "the material is not in the world's palette";
    for (uint32_t id = 0; id <= KARST_MATERIAL_MAX; id++)
        if (karst_stroke_affects(stroke, id) && (id == 0 || id >= (uint32_t)plan->palette->end))
            return "a material that it affects is not in the world's palette";
    return NULL;
}

bool karst_stroke_has_later_members(const karst_stroke2 *stroke)
{
    static const karst_stroke2 zeros = {0};
    const size_t later = offsetof(karst_stroke2, only);
    return memcmp((const char *)stroke + later, &zeros, sizeof zeros - later) != 0;
}

static const char *rules_fault(const karst_stroke2 *stroke)
{
    bool needs_rules_2 = !karst_brush_of(stroke->op)->kernel ||
                         !karst_brush_shape_of(stroke->shape)->build ||
                         karst_stroke_has_later_members(stroke);
    if (stroke->rules > 2)
        return "the rules must be 1 or 2";
    return stroke->rules == 1 && needs_rules_2
               ? "it has an op, a shape or a member that rules 1, those of release 0.1.0, lack"
               : NULL;
}

static const char *value_fault(const karst_stroke2 *stroke)
{
    const karst_brush *brush = karst_brush_of(stroke->op);
    const char *fault = rules_fault(stroke);
    if (fault)
        return fault;
    if ((stroke->yaw | stroke->pitch | stroke->roll) >= KARST_TURN)
        return "the yaw, pitch and roll must each be under a whole turn";
    if (stroke->only && !only_kind(stroke->only))
        return "'only' must be air";
    fault = brush->fault ? brush->fault(stroke) : NULL;
    return fault ? fault : karst_brush_shape_of(stroke->shape)->fault(stroke);
}

#define SPACED_NAME(name, ...) " " #name

static const char *member_fault(const karst_plan *plan, const karst_stroke2 *stroke)
{
    const karst_brush *brush = karst_brush_of(stroke->op);
    const karst_brush_shape *shape = karst_brush_shape_of(stroke->shape);
    if (stroke->reserved)
        return "its size is wrong, or it sets a member that this version lacks";
    if (!brush)
        return "the op must be one of:" KARST_STROKE_OPS(SPACED_NAME);
    if (!shape)
        return "the shape must be one of:" KARST_STROKE_SHAPES(SPACED_NAME);
    const char *fault = unwanted_member(stroke, brush->kind.takes | shape->kind.takes);
    fault = fault ? fault : material_fault(plan, stroke);
    return fault ? fault : value_fault(stroke);
}

static bool is_too_large(const karst_stroke2 *stroke)
{
    bool has_end = karst_brush_shape_of(stroke->shape)->kind.takes & KARST_TAKES_END;
    karst_point axis = karst_minus(has_end ? stroke->end : stroke->center, stroke->center);
    bool large = karst_max(stroke->radius, stroke->top_radius) > KARST_STROKE_SIZE_MAX / 2 ||
                 stroke->height > KARST_STROKE_SIZE_MAX;
    for (int i = 0; i < 3; i++)
        large |= stroke->size[i] > KARST_STROKE_SIZE_MAX ||
                 karst_narrow(karst_component(axis, i), KARST_STROKE_SIZE_MAX) !=
                     karst_component(axis, i);
    return large || karst_length(axis) > KARST_STROKE_SIZE_MAX;
}

bool karst_stroke_is_thin(const karst_stroke2 *stroke)
{
    if (stroke->rules == 1 || !karst_brush_of(stroke->op)->writes_distance ||
        karst_brush_shape_of(stroke->shape)->depth(stroke) >= KARST_SOFT_DEPTH_MIN)
        return false;
    karst_body body = karst_body_of(stroke);
    return !karst_body_is_whole_voxels(&body);
}

int32_t karst_stroke_reads_neighbours(const karst_stroke2 *given, size_t stroke_size)
{
    karst_stroke2 stroke = karst_stroke_at(given, stroke_size, 0);
    return karst_stroke_reads_ground(&stroke) || karst_stroke_is_thin(&stroke);
}

int32_t karst_stroke_growth(const karst_stroke2 *stroke)
{
    const karst_brush *brush = karst_brush_of(stroke->op);
    int32_t depth = karst_brush_shape_of(stroke->shape)->depth(stroke);
    if (stroke->rules > 1 && brush->coats)
        return karst_max(KARST_BALL_MIN - depth, 0);
    return karst_stroke_reads_ground(stroke) ? karst_soft_depth(stroke) - depth : 0;
}

static karst_region region_of_body(const karst_stroke2 *stroke)
{
    karst_body body = karst_body_of(stroke);
    karst_point half = karst_body_extent(&body);
    karst_region region = karst_region_around(
        karst_minus(body.middle, half), karst_plus(body.middle, half), karst_stroke_growth(stroke));
    return karst_stroke_is_thin(stroke)
               ? karst_region_hull(region, karst_region_around(stroke->center, stroke->center,
                                                               KARST_SOFT_DEPTH_MIN))
               : region;
}

karst_region karst_stroke_region(const karst_stroke2 *stroke)
{
    if (stroke->rules > 1)
        return region_of_body(stroke);
    karst_shape shape = karst_brush_shape_of(stroke->shape)->build(stroke);
    karst_point half = {shape.half[0], shape.half[1], shape.half[2]};
    return karst_region_around(karst_minus(shape.anchor, half), karst_plus(shape.anchor, half), 0);
}

const char *karst_stroke_fault2(const karst_plan *plan, const karst_stroke2 *given,
                                size_t stroke_size, karst_status *status)
{
    const karst_stroke2 own = karst_stroke_at(given, stroke_size, 0), *stroke = &own;
    static const char outside[] =
        "it leaves the world, which ends 1073741824 voxels from the origin";
    const char *fault = member_fault(plan, stroke);
    *status = fault ? KARST_ERR_BAD_REQUEST : KARST_ERR_OUT_OF_RANGE;
    if (fault || !karst_point_in_world(stroke->center) || !karst_point_in_world(stroke->end))
        return fault ? fault : outside;
    if (is_too_large(stroke)) {
        *status = KARST_ERR_TOO_LARGE;
        return "a diameter, a side, a height or a capsule's length is over the limit of 1024 "
               "voxels";
    }
    karst_region region = karst_stroke_region(stroke);
    if (!karst_region_valid(&region))
        return outside;
    *status = KARST_OK;
    return NULL;
}

const char *karst_stroke_fault(const karst_plan *plan, const karst_stroke *stroke,
                               karst_status *status)
{
    return karst_stroke_fault2(plan, (const void *)stroke, sizeof *stroke, status);
}

bool karst_stroke_is_safe(const karst_stroke2 *stroke)
{
    const karst_brush *brush = karst_brush_of(stroke->op);
    const karst_brush_shape *shape = karst_brush_shape_of(stroke->shape);
    return brush && brush->kernel && shape && stroke->material <= KARST_MATERIAL_MAX &&
           (brush->kind.takes & KARST_TAKES_STRENGTH || stroke->strength == 0) &&
           !value_fault(stroke) && karst_point_in_world(stroke->center) &&
           karst_point_in_world(stroke->end) && !is_too_large(stroke);
}

/* A stroke pays for whole bricks, so the widest margin is the clamp's width and half of a brick. A
 * short stroke shows at few LODs, and costs less than that. */
enum {
    MARGIN_MIN = 7,
    MARGIN_MAX = 12,
    LENGTH_PER_MARGIN = 8 * KARST_UNIT
};

/* A stroke that moves the surface pays once for reading the ground, and again for each round of its
 * steps. */
static uint64_t charge(const karst_stroke2 *stroke, int32_t margin)
{
    const karst_brush *brush = karst_brush_of(stroke->op);
    int32_t weight = 1;
    if (karst_stroke_reads_ground(stroke) && brush->step)
        weight += (brush->step_count(stroke) * brush->step_reach + KARST_ROUND_REACH - 1) /
                  KARST_ROUND_REACH;
    return karst_brush_shape_of(stroke->shape)->volume(stroke, (uint64_t)margin) * (uint64_t)weight;
}

uint64_t karst_stroke_volume2(const karst_stroke2 *given, size_t stroke_size)
{
    const karst_stroke2 own = karst_stroke_at(given, stroke_size, 0), *stroke = &own;
    const karst_brush_shape *shape = karst_brush_shape_of(stroke->shape);
    if (!shape || !karst_brush_of(stroke->op))
        return 0;
    int32_t margin = MARGIN_MIN + shape->length(stroke) / LENGTH_PER_MARGIN;
    return charge(stroke, karst_min(margin, MARGIN_MAX));
}

uint64_t karst_stroke_volume(const karst_stroke *stroke)
{
    return karst_stroke_volume2((const void *)stroke, sizeof *stroke);
}

/* The limit counts with the widest margin, as replicas of release 0.1.0 do, so that they accept
 * every edit that passes here. */
karst_status karst_strokes_check(const karst_plan *plan, karst_strokes strokes)
{
    karst_status status = strokes.count > KARST_STROKES_MAX ? KARST_ERR_TOO_LARGE : KARST_OK;
    uint64_t volume = 0;
    for (uint32_t i = 0; i < strokes.count && status == KARST_OK; i++) {
        karst_stroke2 stroke = karst_stroke_at(strokes.at, strokes.size, i);
        if (!karst_stroke_fault2(plan, &stroke, sizeof stroke, &status))
            volume += charge(&stroke, MARGIN_MAX);
    }
    return volume > KARST_EDIT_VOLUME_MAX ? KARST_ERR_TOO_LARGE : status;
}

void karst_stroke_bounds(const karst_stroke2 *stroke, size_t stroke_size, karst_region *bounds)
{
    karst_stroke2 own = karst_stroke_at(stroke, stroke_size, 0);
    *bounds = karst_stroke_region(&own);
}

/* A turned box's distance reaches the clamp up to 5.7 cells out, and a tile's materials are
 * decided by samples up to 2 cells beyond it. */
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
