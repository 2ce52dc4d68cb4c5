/* This file takes a piece of rock out of the ground, and gives it a mesh of its own. */
#include "core/diff/placed_stroke.h"
#include "core/diff/prop_state.h"
#include "core/field/field.h"
#include "core/mesh/packed.h"

enum {
    SIDE = KARST_REMOVAL_SIDE,
    COUNT = SIDE * SIDE * SIDE,
    FAR = 2 * KARST_BRICK_LIMIT,
    LEAST_AIR = KARST_UNIT / 8 /* A point that was removed is at least this far into the air. */
};

/* ---- Removal ---- */

/* It lowers each distance to that of an earlier neighbour plus the step between them. `direction`
 * is 1 or -1. The box's outermost points are only read. */
static void spread(int16_t *distances, int32_t direction)
{
    static const int16_t STEPS[4] = {0, 256, 362, 443}; /* These are 256 times 1, √2 and √3. */
    for (int32_t row = 0; row < (SIDE - 2) * (SIDE - 2); row++) {
        int32_t start = (row / (SIDE - 2) + 1) * SIDE * SIDE + (row % (SIDE - 2) + 1) * SIDE + 1;
        int16_t *own = distances + (direction > 0 ? start : COUNT - start - (SIDE - 2));
        for (int32_t before = 0; before < 12; before++) {
            int32_t x = before % 3 - 1, y = before / 3 % 3 - 1, z = before / 9 - 1;
            const int16_t *other = own + direction * (x + SIDE * y + SIDE * SIDE * z);
            int16_t step = STEPS[(x != 0) + (y != 0) + (z != 0)];
            for (int32_t i = 0; i < SIDE - 2; i++)
                own[i] = (int16_t)karst_min(own[i], other[i] + step);
        }
        for (int32_t i = 0; i < SIDE - 2; i++) {
            int16_t *at = own + (direction > 0 ? i : SIDE - 3 - i);
            *at = (int16_t)karst_min(*at, at[-direction] + KARST_UNIT);
        }
    }
}

/* It gives each point's distance from the rock that is removed, or from the rest. */
static const int16_t *distances_from(karst_scratch *scratch, const int16_t *density,
                                     const uint8_t *removed, bool is_removed)
{
    int16_t *distances = KARST_TAKE(scratch, int16_t, COUNT);
    for (int32_t i = 0; i < COUNT; i++)
        distances[i] = (int16_t)(density[i] < 0 && (removed[i] != 0) == is_removed
                                     ? karst_max(density[i], -KARST_UNIT)
                                     : FAR);
    spread(distances, 1);
    spread(distances, -1);
    return distances;
}

static bool is_beside_rest(const int16_t *density, const uint8_t *removed, int32_t at)
{
    bool any = false;
    for (int32_t step = 1; step < COUNT; step *= SIDE)
        any |= (density[at - step] < 0 && !removed[at - step]) ||
               (density[at + step] < 0 && !removed[at + step]);
    return any;
}

/* This is a store of one brick of props. */
typedef struct prop_removal {
    karst_brick_store store;
    const karst_prop_search *search;
    const karst_box *box;
    const uint8_t *removed;
    karst_region homes;
    void *memory;
    const karst_edit_brick *brick;
} prop_removal;

static const karst_edit_brick *find_own(void *context, karst_brick_key key)
{
    (void)key;
    return ((const prop_removal *)context)->brick;
}

static void put_own(void *context, karst_brick_key key, const karst_edit_brick *brick)
{
    (void)key;
    prop_removal *on = context;
    on->brick = brick ? memcpy(on->memory, brick, karst_brick_size(brick)) : NULL;
}

static void remove_if_borne(void *context, const karst_found_prop *found)
{
    prop_removal *on = context;
    int32_t shift = found->state.shift, solid_end = shift + !found->starts_solid, at = 0;
    karst_region foot = karst_prop_edges(found, solid_end, solid_end);
    bool is_own = !found->state.is_removed;
    for (int axis = 2; axis >= 0; axis--) {
        is_own &=
            found->home[axis] >= on->homes.low[axis] && found->home[axis] <= on->homes.high[axis];
        at = at * SIDE + foot.low[axis] - on->box->origin[axis];
    }
    karst_prop unused;
    if (is_own && on->removed[at] &&
        karst_prop_stands(on->search->plan, on->search->scratch, found, shift, &unused))
        karst_prop_state_put(&on->store, on->search->scratch, found,
                             (karst_prop_state){true, shift});
}

static const karst_edit_brick *without_props(const karst_plan *edited, karst_scratch *scratch,
                                             karst_brick_key key, const karst_box *box,
                                             const uint8_t *removed, void *memory)
{
    karst_prop_search search = {edited, scratch, .visit = remove_if_borne};
    prop_removal on = {{sizeof on.store, &on, find_own, put_own},
                       &search,
                       box,
                       removed,
                       karst_prop_homes(key),
                       memory};
    search.context = &on;
    for (int axis = 0; axis < 3; axis++) {
        search.region.low[axis] = box->origin[axis];
        search.region.high[axis] = box->origin[axis] + SIDE - 2; /* An edge ends one further on. */
    }
    put_own(&on, key, edited->diff->find(edited->diff->context, key));
    karst_search_props(&search);
    return on.brick;
}

/* The air that lay nearer to the removed rock than to any other gets its distance from the rest, so
 * that the next stroke finds no trace of it. Air that places a surface of the rest stays. */
karst_status karst_brick_without(const karst_plan *plan, karst_scratch *scratch,
                                 const karst_brick_store *store, karst_brick_key key,
                                 const uint8_t *removed, void *memory,
                                 const karst_edit_brick **brick)
{
    karst_scratch_begin(scratch);
    karst_box box = karst_box_of_brick(key);
    for (int axis = 0; axis < 3; axis++) {
        box.origin[axis] -= KARST_REMOVAL_MARGIN;
        box.size[axis] = SIDE;
    }
    karst_plan edited = karst_plan_with(plan, store);
    if (key.lod == KARST_PROP_LAYER) {
        *brick = without_props(&edited, scratch, key, &box, removed, memory);
        return karst_scratch_status(scratch);
    }
    int16_t *density = KARST_TAKE(scratch, int16_t, COUNT);
    karst_field_sample(&edited, scratch, &box, density, NULL);
    const int16_t *from_removed = distances_from(scratch, density, removed, true);
    const int16_t *from_rest = distances_from(scratch, density, removed, false);
    karst_edit_brick *draft = memory;
    karst_brick_open(scratch->isa, draft, store->find(store->context, key),
                     1 << KARST_ADD | 1 << KARST_LOW | 1 << KARST_HIGH);
    int16_t *add = draft->samples, *low = add + KARST_EDIT_SAMPLES,
            *high = low + KARST_EDIT_SAMPLES;
    for (int32_t i = 0; i < KARST_EDIT_SAMPLES; i++) {
        int32_t at = (i & 15) + SIDE * (i >> 4 & 15) + SIDE * SIDE * (i >> 8) +
                     KARST_REMOVAL_MARGIN * (1 + SIDE + SIDE * SIDE);
        int16_t least = (int16_t)karst_clamp(from_rest[at], LEAST_AIR, KARST_BRICK_LIMIT);
        if (density[at] < 0 ? !removed[at]
                            : from_removed[at] >= least || density[at] >= least ||
                                  is_beside_rest(density, removed, at))
            continue;
        karst_edit_sample sample = {add[i], low[i], high[i]};
        karst_sample_clamp(&sample, 0, least, KARST_BRICK_LIMIT);
        add[i] = sample.add;
        low[i] = sample.low;
        high[i] = sample.high;
    }
    *brick = karst_brick_finish(scratch->isa, draft, key);
    return karst_scratch_status(scratch);
}

/* ---- The mesh ---- */

static void paint(const void *sampled, const uint16_t *offsets, int32_t count, uint8_t *materials)
{
    karst_field_paint(sampled, offsets, count, materials);
}

karst_status karst_piece_mesh(const karst_plan *plan, karst_scratch *scratch,
                              const karst_brick_store *store, const int32_t corner[3],
                              const uint8_t *kept, karst_mesh *mesh)
{
    karst_scratch_begin(scratch);
    karst_box box = {0,
                     {corner[0] - 1, corner[1] - 1, corner[2] - 1},
                     {KARST_BRICK_SIDE, KARST_BRICK_SIDE, KARST_BRICK_SIDE}};
    karst_sampled *sampled = KARST_TAKE(scratch, karst_sampled, 1);
    int16_t *all = KARST_TAKE(scratch, int16_t, KARST_BRICK_SAMPLES);
    int16_t *own = KARST_TAKE(scratch, int16_t, KARST_BRICK_SAMPLES);
    karst_plan edited = karst_plan_with(plan, store);
    karst_field_sample(&edited, scratch, &box, all, sampled);
    for (int32_t i = 0; i < KARST_BRICK_SAMPLES; i++)
        own[i] = (int16_t)(all[i] < 0 && !kept[i] ? KARST_UNIT : all[i]);
    karst_surface surface =
        karst_find_surface(scratch, own, &(karst_painter){paint, sampled, KARST_MATERIAL_ROCK});
    *mesh = (karst_mesh){0};
    (void)karst_mesh_surface(scratch, &surface, 0, mesh);
    return karst_scratch_status(scratch);
}
