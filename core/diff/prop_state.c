/* This file keeps the state of props in bricks, and finds the props of edited ground. */
#include "core/diff/prop_state.h"

/* ---- State in bricks ---- */

/* Each value counts by the bits in which it differs from its plane's default. The first two planes
 * have a bit for each kind that is removed. The third has a shift for each axis, which props on the
 * same edge share, since they stand on the same ground. */
enum {
    KINDS_PER_PLANE = 16,
    SHIFT_PLANE = 2,
    SHIFT_BITS = 5,
    SHIFT_MASK = (1 << SHIFT_BITS) - 1
};

static karst_brick_key brick_at(const int32_t home[3])
{
    return (karst_brick_key){KARST_PROP_LAYER, karst_brick_of(home[0]), karst_brick_of(home[1]),
                             karst_brick_of(home[2])};
}

karst_region karst_prop_homes(karst_brick_key key)
{
    karst_region homes = {
        {karst_brick_start(key.x), karst_brick_start(key.y), karst_brick_start(key.z)}};
    for (int axis = 0; axis < 3; axis++)
        homes.high[axis] = homes.low[axis] + KARST_EDIT_SIDE - 1;
    return homes;
}

static uint32_t bits_at(const karst_edit_brick *brick, int plane, int32_t index)
{
    return (uint16_t)(karst_edit_value(brick, plane, index) ^ karst_plane_default(plane));
}

static karst_prop_state state_in(const karst_edit_brick *brick, const karst_prop_line *line,
                                 const int32_t home[3])
{
    int32_t index = karst_edit_index(home[0], home[1], home[2]), sign = 1 << (SHIFT_BITS - 1);
    uint32_t removed = bits_at(brick, line->kind / KINDS_PER_PLANE, index);
    int32_t shift =
        (int32_t)(bits_at(brick, SHIFT_PLANE, index) >> SHIFT_BITS * line->axis & SHIFT_MASK);
    return (karst_prop_state){
        removed >> line->kind % KINDS_PER_PLANE & 1,
        karst_clamp((shift ^ sign) - sign, -KARST_PROP_DRIFT, KARST_PROP_DRIFT)};
}

static void set_bits(karst_edit_brick *draft, int plane, int32_t index, int first, uint32_t mask,
                     uint32_t bits)
{
    uint32_t all = (bits_at(draft, plane, index) & ~(mask << first)) | (bits & mask) << first;
    ptrdiff_t start = karst_brick_plane(draft, plane) - draft->samples;
    draft->samples[start + index] = (int16_t)(all ^ (uint16_t)karst_plane_default(plane));
}

void karst_prop_state_put(const karst_brick_store *store, karst_scratch *scratch,
                          const karst_found_prop *found, karst_prop_state state)
{
    const karst_prop_line *line = found->line;
    const int32_t *home = found->home;
    int plane = line->kind / KINDS_PER_PLANE;
    int32_t index = karst_edit_index(home[0], home[1], home[2]);
    size_t mark = scratch->used;
    karst_edit_brick *draft = karst_brick_take(scratch);
    karst_brick_open(scratch->isa, draft, store->find(store->context, brick_at(home)),
                     1U << plane | 1U << SHIFT_PLANE);
    set_bits(draft, plane, index, line->kind % KINDS_PER_PLANE, 1, state.is_removed);
    set_bits(draft, SHIFT_PLANE, index, SHIFT_BITS * line->axis, SHIFT_MASK, (uint32_t)state.shift);
    store->put(store->context, brick_at(home),
               karst_brick_finish(scratch->isa, draft, brick_at(home)));
    scratch->used = mark;
}

/* ---- Searching ---- */

typedef struct searching {
    const karst_prop_search *search;
    karst_plan unedited;
    /* This is the generated ground of the region or of one line, once it is needed. It stays NULL
     * if that is proven to have no surface. */
    const karst_sampled *sampled;
    bool has_sampled;
} searching;

karst_region karst_prop_edges(const karst_found_prop *found, int32_t low, int32_t high)
{
    const int32_t *home = found->home;
    karst_region edges = {{home[0], home[1], home[2]}, {home[0], home[1], home[2]}};
    edges.low[found->line->axis] += low;
    edges.high[found->line->axis] += high;
    return edges;
}

static int16_t *take_samples(karst_scratch *scratch, const karst_box *box)
{
    return KARST_TAKE(scratch, int16_t, box->size[0] * box->size[1] * box->size[2]);
}

static const karst_sampled *sample_edges(const searching *on, const karst_region *edges)
{
    karst_scratch *scratch = on->search->scratch;
    karst_box box = karst_prop_box(edges);
    karst_sampled *sampled = KARST_TAKE(scratch, karst_sampled, 1);
    karst_field_sample(&on->unedited, scratch, &box, take_samples(scratch, &box), sampled);
    return sampled;
}

/* `edges` is the part of the line that lies in the region. */
static bool generate(searching *on, const karst_region *edges, karst_found_prop *found)
{
    const karst_prop_search *search = on->search;
    bool is_at_home = found->state.shift == 0;
    if (search->scratch->exhausted)
        return false;
    if (is_at_home && !on->has_sampled) {
        on->has_sampled = true;
        if (!search->tile)
            on->sampled = sample_edges(on, edges);
        else if (karst_tile_prove(&on->unedited, search->scratch, *search->tile) ==
                 KARST_TILE_UNKNOWN)
            on->sampled = sample_edges(on, &search->region);
    }
    size_t mark = search->scratch->used;
    karst_region home = karst_prop_edges(found, 0, 0);
    const karst_sampled *sampled = is_at_home ? on->sampled : sample_edges(on, &home);
    bool exists = sampled && karst_prop_generate(found->line, sampled, found->home, &found->prop,
                                                 &found->starts_solid);
    search->scratch->used = mark;
    return exists && !search->scratch->exhausted;
}

static void search_line(void *context, const karst_prop_line *line)
{
    searching *on = context;
    const karst_prop_search *search = on->search;
    const karst_brick_store *store = search->plan->diff;
    const int axis = line->axis;
    const int32_t low = search->region.low[axis], high = search->region.high[axis];
    karst_found_prop found = {.line = line, {line->first[0], line->first[1], line->first[2]}};
    karst_region edges = karst_prop_edges(&found, low - found.home[axis], high - found.home[axis]);
    if (search->wants && !search->wants(search->context, &edges, axis))
        return;
    size_t mark = search->scratch->used;
    const karst_edit_brick *brick = NULL;
    bool must_find = true;
    for (int32_t i = 0; i < line->length; i++, found.home[axis]++) {
        if (store &&
            (must_find || found.home[axis] == karst_brick_start(karst_brick_of(found.home[axis]))))
            brick = store->find(store->context, brick_at(found.home));
        found.state = brick ? state_in(brick, line, found.home) : (karst_prop_state){0};
        int32_t at = found.home[axis] + found.state.shift;
        /* A visit may replace the brick, or look up enough others to end its life. */
        must_find = at >= low && at <= high && generate(on, &edges, &found);
        if (must_find)
            search->visit(search->context, &found);
    }
    if (!search->tile) {
        search->scratch->used = mark;
        on->has_sampled = false;
    }
}

void karst_search_props(const karst_prop_search *search)
{
    size_t mark = search->scratch->used;
    searching on = {search, karst_plan_with(search->plan, NULL)};
    karst_visit_prop_lines(search->plan, &search->region, search->plan->diff ? KARST_PROP_DRIFT : 0,
                           search_line, &on);
    search->scratch->used = mark;
}

bool karst_prop_stands(const karst_plan *plan, karst_scratch *scratch,
                       const karst_found_prop *found, int32_t shift, karst_prop *prop)
{
    karst_region edge = karst_prop_edges(found, shift, shift);
    karst_box box = karst_prop_box(&edge);
    size_t mark = scratch->used;
    karst_overlay *edits = KARST_TAKE(scratch, karst_overlay, 1);
    karst_overlay_find(edits, plan->diff, &box);
    *prop = found->prop;
    bool stands = true;
    if (shift != 0 || edits->planes) {
        int16_t *density = take_samples(scratch, &box);
        karst_field_sample(plan, scratch, &box, density, NULL);
        stands =
            karst_prop_stand(&box, density, edge.low, found->line->axis, found->starts_solid, prop);
    }
    scratch->used = mark;
    return stands;
}

/* ---- The props of a region ---- */

typedef struct listing {
    const karst_plan *plan;
    karst_scratch *scratch;
    karst_prop *props;
    uint32_t capacity, count;
} listing;

/* A stroke of rules 1 leaves the state alone, so a prop that is not removed may still lack ground.
 */
static void list_prop(void *context, const karst_found_prop *found)
{
    listing *list = context;
    karst_prop prop;
    if (!found->state.is_removed &&
        karst_prop_stands(list->plan, list->scratch, found, found->state.shift, &prop) &&
        list->count++ < list->capacity)
        list->props[list->count - 1] = prop;
}

static void list_tile(listing *list, const karst_region *region, karst_tile_key key)
{
    const int32_t corner[3] = {key.x * KARST_TILE_CELLS, key.y * KARST_TILE_CELLS,
                               key.z * KARST_TILE_CELLS};
    karst_prop_search search = {list->plan, list->scratch, .tile = &key, .visit = list_prop,
                                .context = list};
    for (int axis = 0; axis < 3; axis++) {
        search.region.low[axis] = karst_max(corner[axis], region->low[axis]);
        search.region.high[axis] =
            karst_min(corner[axis] + KARST_TILE_CELLS - 1, region->high[axis]);
    }
    karst_search_props(&search);
}

karst_status karst_props(const karst_plan *plan, karst_scratch *scratch, const karst_region *region,
                         karst_prop *props, uint32_t capacity, uint32_t *count)
{
    *count = 0;
    if (!karst_region_valid(region))
        return KARST_ERR_OUT_OF_RANGE;
    int32_t low[3];
    int32_t high[3];
    int64_t tiles = 1;
    for (int axis = 0; axis < 3; axis++) {
        low[axis] = region->low[axis] >> 5;
        high[axis] = karst_min(region->high[axis], KARST_WORLD_EDGE - 1) >> 5;
        tiles *= high[axis] - low[axis] + 1;
        if (tiles > KARST_PROPS_TILES)
            return KARST_ERR_TOO_LARGE;
    }
    listing list = {plan, scratch, props, capacity};
    karst_scratch_begin(scratch);
    for (int32_t z = low[2]; z <= high[2]; z++)
        for (int32_t y = low[1]; y <= high[1]; y++)
            for (int32_t x = low[0]; x <= high[0] && !scratch->exhausted; x++)
                list_tile(&list, region, (karst_tile_key){0, x, y, z});
    *count = scratch->exhausted ? 0 : list.count;
    return karst_scratch_status(scratch);
}

/* ---- Comparing two stores ---- */

typedef struct comparison {
    karst_plan before, after;
    karst_scratch *scratch;
    karst_prop_change *tell;
    void *context;
} comparison;

static bool stands_in(const karst_plan *plan, karst_scratch *scratch, const karst_found_prop *found,
                      karst_prop *prop)
{
    const karst_brick_store *store = plan->diff;
    karst_prop_state state =
        state_in(store->find(store->context, brick_at(found->home)), found->line, found->home);
    return !state.is_removed && karst_prop_stands(plan, scratch, found, state.shift, prop);
}

static void compare(void *context, const karst_found_prop *found)
{
    const comparison *of = context;
    karst_prop before, after;
    bool stood = stands_in(&of->before, of->scratch, found, &before);
    if (stood != stands_in(&of->after, of->scratch, found, &after))
        of->tell(of->context, stood ? &before : &after, stood);
}

karst_status karst_store_prop_changes(const karst_plan *plan, karst_scratch *scratch,
                                      karst_brick_key key, const karst_brick_store *before,
                                      const karst_brick_store *after, karst_prop_change *tell,
                                      void *context)
{
    karst_scratch_begin(scratch);
    karst_plan unedited = karst_plan_with(plan, NULL);
    comparison of = {karst_plan_with(plan, before), karst_plan_with(plan, after), scratch, tell,
                     context};
    karst_search_props(&(karst_prop_search){&unedited, scratch, karst_prop_homes(key),
                                            .visit = compare, .context = &of});
    return karst_scratch_status(scratch);
}
