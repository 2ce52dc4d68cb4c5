/* A stroke that reads the ground acts at LOD 0 alone. This file carries the result on to each
 * coarser LOD, whose lattice points are every second one of the LOD before. */
#include "core/diff/patch.h"

enum {
    /* The finer surface is looked for this many of its points before and after a coarse point. */
    SEARCH = 3
};

typedef struct lod_pair {
    karst_patch coarse, fine;
    karst_box near; /* The stroke may have changed the fine ground at these coarse points. */
} lod_pair;

static int32_t fine_index(const lod_pair *pair, int32_t x, int32_t y, int32_t z)
{
    return karst_index_in(&pair->fine.box, 2 * x, 2 * y, 2 * z);
}

static int32_t step_along(const karst_box *box, int axis)
{
    return (axis > 0 ? box->size[0] : 1) * (axis > 1 ? box->size[1] : 1);
}

/* The fine values reach only two coarse cells from the surface, so the rest is extended anew. */
static void take_density(const karst_baking *on, const lod_pair *pair)
{
    const karst_patch *coarse = &pair->coarse;
    const karst_box *near = &pair->near;
    karst_level_set set = karst_level_set_take(on->scratch, &coarse->box);
    size_t size = (size_t)set.count * sizeof *set.distances;
    karst_level_set_load(&set, coarse->density[0]);
    karst_level_set_extend(&set);
    int16_t *before = memcpy(karst_take_bytes(on->scratch, size), set.distances, size);
    karst_level_set_load(&set, coarse->density[0]);
    int32_t count = 0;
    for (int32_t z = near->origin[2]; z < near->origin[2] + near->size[2]; z++) {
        for (int32_t y = near->origin[1]; y < near->origin[1] + near->size[1]; y++) {
            for (int32_t x = near->origin[0]; x < near->origin[0] + near->size[0]; x++) {
                int32_t fine = pair->fine.density[0][fine_index(pair, x, y, z)];
                if (fine == KARST_NOT_PLAIN)
                    continue;
                set.listed[count] = karst_index_in(&coarse->box, x, y, z);
                set.distances[set.listed[count++]] = (int16_t)(fine * (1 << KARST_LEVEL_BITS) / 2);
            }
        }
    }
    karst_level_set_extend(&set);
    /* Of the points that were taken over, nothing old is to be left. */
    for (int32_t i = 0; i < count; i++)
        before[set.listed[i]] =
            (int16_t)(coarse->density[0][set.listed[i]] * (1 << KARST_LEVEL_BITS));
    karst_patch_take_change(set.isa, coarse, before, set.distances, 1 << (KARST_LEVEL_BITS - 1));
}

/* For a solid coarse point it gives the step among fine points toward its most open neighbour, or 0
 * if none is air. */
static int32_t step_to_air(const lod_pair *pair, int32_t index)
{
    int32_t most = -1, step = 0;
    for (int axis = 0; axis < 3; axis++) {
        for (int32_t side = -1; side <= 1; side += 2) {
            int32_t density =
                pair->coarse.density[1][index + side * step_along(&pair->coarse.box, axis)];
            step = density > most ? side * step_along(&pair->fine.box, axis) : step;
            most = karst_max(most, density);
        }
    }
    return step;
}

/* It gives the fine point whose material a coarse one stands for, or -1: the last solid one on the
 * way to the air. A point that is not plain counts as the coarse LOD has it. */
static int32_t source_of(const lod_pair *pair, int32_t index, int32_t step)
{
    const int16_t *density = pair->fine.density[0];
    if (density[index] == KARST_NOT_PLAIN && density[index + step] == KARST_NOT_PLAIN)
        return -1;
    int32_t along = 0;
    while (step && along < SEARCH && density[index + (along + 1) * step] < 0)
        along++;
    for (; along >= -SEARCH; along--) {
        int32_t here = density[index + along * step];
        if (here < 0 || here == KARST_NOT_PLAIN)
            return index + along * step;
    }
    return -1;
}

static void take_materials(const lod_pair *pair, const karst_box *core)
{
    const karst_patch *coarse = &pair->coarse;
    const karst_box over = karst_box_overlap(pair->near, core);
    for (int32_t z = over.origin[2]; z < over.origin[2] + over.size[2]; z++) {
        for (int32_t y = over.origin[1]; y < over.origin[1] + over.size[1]; y++) {
            for (int32_t x = over.origin[0]; x < over.origin[0] + over.size[0]; x++) {
                int32_t index = karst_index_in(&coarse->box, x, y, z);
                int32_t source =
                    coarse->density[1][index] < 0
                        ? source_of(pair, fine_index(pair, x, y, z), step_to_air(pair, index))
                        : -1;
                if (source >= 0)
                    coarse->painted[1][index] = pair->fine.painted[0][source];
            }
        }
    }
}

bool karst_coarsen_part(const karst_baking *on, const karst_box *core, const karst_box *box)
{
    const karst_placed_stroke *placed = &on->placed;
    bool coats = placed->brush->coats;
    /* Paint moves nothing, so the coarse surface may lie further from the fine one. */
    int32_t margin = (karst_stroke_growth(placed->stroke) >> box->lod) + (1 + coats) * KARST_UNIT;
    lod_pair pair = {.near = karst_box_overlap(karst_body_box(&placed->body, margin), box)};
    karst_box fine = {box->lod - 1};
    for (int axis = 0; axis < 3; axis++) {
        fine.origin[axis] = 2 * pair.near.origin[axis] - SEARCH;
        fine.size[axis] = 2 * (pair.near.size[axis] + SEARCH) - 1;
    }
    if (karst_box_is_empty(&pair.near) || !karst_patch_open(on, &fine, !coats, &pair.fine) ||
        (coats && !karst_patch_sample(on, &pair.fine, NULL, 0)) ||
        !karst_patch_open(on, box, false, &pair.coarse) ||
        !karst_patch_sample(on, &pair.coarse, NULL, 0))
        return false;
    if (!coats)
        take_density(on, &pair);
    take_materials(&pair, core);
    return karst_patch_store(on, &pair.coarse, core, false);
}
