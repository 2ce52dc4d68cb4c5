#include "core/diff/stroke.h"

#include "core/field/plan.h"

enum {
    LEAST_SIZE = KARST_UNIT / 2,
    CHARGED_MARGIN = 12 /* Voxels: the clamp's width, and half of a brick. */
};

static karst_point other_end(const karst_stroke *stroke)
{
    return stroke->shape == KARST_CAPSULE ? stroke->end : stroke->center;
}

karst_shape karst_shape_of_stroke(const karst_stroke *stroke)
{
    const int32_t *size = stroke->size;
    if (stroke->shape == KARST_BOX)
        return karst_prism((karst_prism_def){
            stroke->center, {size[0] / 2, size[1] / 2, size[2] / 2}, (int32_t)stroke->yaw});
    return karst_capsule((karst_capsule_def){
        {stroke->center, other_end(stroke)}, {stroke->radius, stroke->radius}, 0});
}

karst_region karst_stroke_region(const karst_stroke *stroke)
{
    karst_shape shape = karst_shape_of_stroke(stroke);
    karst_point half = {shape.half[0], shape.half[1], shape.half[2]};
    return karst_region_around(karst_minus(shape.anchor, half), karst_plus(shape.anchor, half), 0);
}

int32_t karst_stroke_depth(const karst_stroke *stroke)
{
    const int32_t *size = stroke->size;
    return stroke->shape == KARST_BOX ? karst_min(size[0], karst_min(size[1], size[2])) / 2
                                      : stroke->radius;
}

static const char *op_fault(const karst_plan *plan, const karst_stroke *stroke)
{
    if (stroke->op < KARST_DIG || stroke->op > KARST_RESTORE || stroke->reserved)
        return "the op must be dig, fill, sculpt, paint or restore";
    if (stroke->material && stroke->op != KARST_FILL && stroke->op != KARST_PAINT)
        return "only fill and paint take a material";
    if (stroke->material >= (uint32_t)plan->palette->end)
        return "the material is not in the world's palette";
    for (uint32_t id = 0; id <= KARST_MATERIAL_MAX; id++)
        if (karst_stroke_affects(stroke, id) && (id == 0 || id >= (uint32_t)plan->palette->end))
            return "a material that it affects is not in the world's palette";
    if (stroke->op != KARST_SCULPT)
        return stroke->strength ? "only sculpt takes a strength" : NULL;
    return stroke->strength == 0 || stroke->strength < -KARST_STRENGTH_MAX ||
                   stroke->strength > KARST_STRENGTH_MAX
               ? "sculpt needs a strength from -8 to 8 voxels, and not 0"
               : NULL;
}

static const char *shape_fault(const karst_stroke *stroke)
{
    const int32_t *size = stroke->size;
    if (stroke->shape < KARST_SPHERE || stroke->shape > KARST_CAPSULE)
        return "the shape must be sphere, box or capsule";
    if (stroke->shape != KARST_CAPSULE && (stroke->end.x | stroke->end.y | stroke->end.z))
        return "only a capsule has an end";
    if (stroke->shape != KARST_BOX) {
        if (size[0] || size[1] || size[2] || stroke->yaw)
            return "only a box has a size and a yaw";
        return stroke->radius < LEAST_SIZE / 2 ? "the radius must be at least 0.25 voxels" : NULL;
    }
    if (stroke->radius)
        return "a box has a size, and no radius";
    if (stroke->yaw >= KARST_TURN)
        return "the yaw must be under a whole turn";
    return karst_stroke_depth(stroke) < LEAST_SIZE / 2 ? "each side must be at least 0.5 voxels"
                                                       : NULL;
}

static bool is_too_large(const karst_stroke *stroke)
{
    karst_point axis = karst_minus(other_end(stroke), stroke->center);
    bool large = stroke->radius > KARST_STROKE_SIZE_MAX / 2;
    for (int i = 0; i < 3; i++)
        large |= stroke->size[i] > KARST_STROKE_SIZE_MAX ||
                 karst_narrow(karst_part(axis, i), KARST_STROKE_SIZE_MAX) != karst_part(axis, i);
    return large || karst_length(axis) > KARST_STROKE_SIZE_MAX;
}

const char *karst_stroke_fault(const karst_plan *plan, const karst_stroke *stroke,
                               karst_status *status)
{
    static const char outside[] =
        "it leaves the world, which ends 1073741824 voxels from the origin";
    const char *fault = op_fault(plan, stroke);
    fault = fault ? fault : shape_fault(stroke);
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

uint64_t karst_stroke_volume(const karst_stroke *stroke)
{
    uint64_t box = 1;
    for (int axis = 0; axis < 3; axis++)
        box *= (uint64_t)stroke->size[axis] / KARST_UNIT + 2 * (uint64_t)CHARGED_MARGIN;
    uint64_t radius = (uint64_t)stroke->radius / KARST_UNIT + CHARGED_MARGIN;
    uint64_t length =
        (uint64_t)karst_length(karst_minus(other_end(stroke), stroke->center)) / KARST_UNIT;
    return stroke->shape == KARST_BOX ? box
                                      : radius * radius * (4 * radius + 3 * length) * 355 / 339;
}

karst_status karst_strokes_check(const karst_plan *plan, const karst_stroke *strokes,
                                 uint32_t count)
{
    karst_status status = count > KARST_STROKES_MAX ? KARST_ERR_TOO_LARGE : KARST_OK;
    uint64_t volume = 0;
    for (uint32_t i = 0; i < count && status == KARST_OK; i++)
        volume +=
            karst_stroke_fault(plan, &strokes[i], &status) ? 0 : karst_stroke_volume(&strokes[i]);
    return volume > KARST_EDIT_VOLUME_MAX ? KARST_ERR_TOO_LARGE : status;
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
