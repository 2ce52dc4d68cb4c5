/* This file paints under rules 2. A mesh shows the material of the solid point behind each vertex,
 * which may lie a voxel deep. So paint also takes the points whose piece of surface is in its
 * shape.
 */
#include "core/diff/patch.h"

/* It marks the points at the surface whose feet are in the shape, by a distance of -1. */
static void add_surface(const karst_baking *on, const karst_level_set *set, int16_t *outside)
{
    int32_t growth = karst_stroke_growth(on->placed.stroke);
    int32_t count = karst_level_set_list_surface(set);
    for (int32_t first = 0; first < count; first += KARST_FEET_MAX) {
        karst_feet feet;
        int32_t distances[KARST_FEET_MAX];
        karst_level_set_find_feet(set, set->listed + first, count - first, &feet);
        karst_body_measure_places(set->isa, &on->placed.body, &set->box, feet.count, feet.places,
                                  distances);
        for (int32_t i = 0; i < feet.count; i++)
            if (distances[i] < growth)
                outside[set->listed[first + i]] = -1;
    }
}

bool karst_coat_part(const karst_baking *on, const karst_box *core, const karst_box *box)
{
    const karst_stroke2 *stroke = on->placed.stroke;
    karst_patch patch;
    if ((stroke->depth && !karst_may_have_surface(on, box)) ||
        !karst_patch_open(on, box, false, &patch))
        return false;
    int16_t *outside = KARST_TAKE(on->scratch, int16_t, patch.count);
    karst_body_measure(on->scratch->isa, &on->placed.body, box, outside);
    if (!karst_patch_sample(on, &patch, outside, 2 * KARST_UNIT))
        return false;
    karst_level_set set = karst_level_set_take(on->scratch, box);
    karst_level_set_load(&set, patch.density[0]);
    karst_level_set_normalise(&set, patch.density[0]);
    karst_level_set_extend(&set);
    /* A box on whole voxels names them exactly, so that one block of a wall can be painted. */
    if (!karst_body_is_whole_voxels(&on->placed.body))
        add_surface(on, &set, outside);
    /* A distance at the clamp may be of any depth. */
    int32_t deepest = stroke->depth
                          ? -karst_min(stroke->depth << KARST_LEVEL_BITS, KARST_LEVEL_FAR - 1)
                          : INT16_MIN;
    karst_level_set_list_surface(&set);
    for (int32_t i = 0; i < patch.count; i++) {
        if (patch.generated[i] && outside[i] < 0 && (set.distances[i] >= deepest || set.marks[i]) &&
            !on->protection.materials[karst_patch_material(&patch, 0, i)])
            patch.painted[1][i] = (int16_t)stroke->material;
    }
    return karst_patch_store(on, &patch, core, false);
}
