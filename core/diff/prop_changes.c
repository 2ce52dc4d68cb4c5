/* These steps of baking keep the state of props true to what a stroke of rules 2 does to the
 * ground. Strokes of rules 1 leave that state alone. */
#include "core/diff/baking.h"
#include "core/diff/prop_state.h"

/* These are the values of karst_bake_progress.prop_stage. */
enum {
    LOOKING,
    LOOKING_AFTER_A_FIND,
    FOUND_NONE, /* No prop stands where the stroke acts, so there is nothing to do after it. */
    FOUND_SOME
};

typedef struct pass {
    karst_baking *baking;
    karst_plan edited;
    const karst_stroke2 *stroke;
    karst_body body;
    int32_t reach;
    bool has_sampled; /* A cube without a line near the shape is too quick to pause after. */
} pass;

static karst_box box_of(const karst_region *points)
{
    karst_box box = {0};
    for (int axis = 0; axis < 3; axis++) {
        box.origin[axis] = points->low[axis];
        box.size[axis] = points->high[axis] - points->low[axis] + 1;
    }
    return box;
}

/* ---- One prop ---- */

/* A replica that lacks some of the ground around a prop must not judge it. If the stroke did change
 * the prop, the replica learns that from the checksum of its zone. */
static bool can_judge(const pass *on, const karst_found_prop *found)
{
    const karst_brick_store *store = on->baking->store;
    karst_region edges = karst_prop_edges(found, -KARST_PROP_DRIFT, KARST_PROP_DRIFT + 1);
    /* The zone of its home, which has its state, is that of one end or the other. */
    for (int end = 0; store->wants && end < 2; end++) {
        const int32_t *at = end ? edges.high : edges.low;
        if (!store->wants(store->context,
                          (karst_brick_key){0, karst_brick_of(at[0]), karst_brick_of(at[1]),
                                            karst_brick_of(at[2])}))
            return false;
    }
    return true;
}

static bool stands_at(const pass *on, const karst_found_prop *found, int32_t shift)
{
    karst_prop unused;
    return karst_abs(shift) <= KARST_PROP_DRIFT &&
           karst_prop_stands(&on->edited, on->baking->scratch, found, shift, &unused);
}

/* It tells whether the shape holds either end of the prop's edge at that shift. */
static bool shape_holds(const pass *on, const karst_found_prop *found, int32_t shift)
{
    karst_region edge = karst_prop_edges(found, shift, shift + 1);
    karst_box ends = box_of(&edge);
    int16_t distances[2];
    karst_body_measure(on->baking->scratch->isa, &on->body, &ends, distances);
    return distances[0] < 0 || distances[1] < 0;
}

static void put_state(const pass *on, const karst_found_prop *found, bool is_removed, int32_t shift)
{
    if (!on->baking->scratch->exhausted)
        karst_prop_state_put(on->baking->store, on->baking->scratch, found,
                             (karst_prop_state){is_removed, shift});
}

static void report(const pass *on, const karst_prop *prop, bool is_removed)
{
    const karst_brick_store *store = on->baking->store;
    if (on->baking->counting && store->note_prop)
        store->note_prop(store->context, prop, is_removed);
}

static void remove_and_report(const pass *on, const karst_found_prop *found, const karst_prop *prop)
{
    put_state(on, found, true, found->state.shift);
    report(on, prop, true);
}

/* The ground that it stood on is gone, so it is reported as generated, but on its last edge. */
static void lose(const pass *on, const karst_found_prop *found)
{
    karst_prop prop = found->prop;
    int64_t *along =
        (int64_t *[]){&prop.position.x, &prop.position.y, &prop.position.z}[found->line->axis];
    *along += (int64_t)found->state.shift * KARST_UNIT;
    remove_and_report(on, found, &prop);
}

/* It moves a prop that has lost its ground to the nearest edge that bears it. */
static void follow(const pass *on, const karst_found_prop *found)
{
    for (int32_t i = 2; i < 2 * (KARST_PROP_DRIFT + 2); i++) {
        int32_t shift = found->state.shift + (i % 2 ? i / 2 : -i / 2);
        if (stands_at(on, found, shift)) {
            put_state(on, found, false, shift);
            return;
        }
    }
    lose(on, found);
}

/* A prop may lack ground already, after a stroke of rules 1 or an undo. It is removed without a
 * report, so that this stroke neither brings it back unnoticed nor is credited with it. */
static void look_at(void *context, const karst_found_prop *found)
{
    const pass *on = context;
    if (found->state.is_removed || !can_judge(on, found))
        return;
    if (stands_at(on, found, found->state.shift))
        on->baking->progress->prop_stage = LOOKING_AFTER_A_FIND;
    else
        put_state(on, found, true, found->state.shift);
}

static void clear(const pass *on, const karst_found_prop *found)
{
    karst_prop prop;
    if ((on->stroke->prop && on->stroke->prop != found->prop.id) ||
        !shape_holds(on, found, found->state.shift) ||
        !karst_prop_stands(&on->edited, on->baking->scratch, found, found->state.shift, &prop))
        return;
    remove_and_report(on, found, &prop);
    on->baking->progress->stroke_has_changed = 1;
}

static void settle(void *context, const karst_found_prop *found)
{
    const pass *on = context;
    karst_stroke_op op = on->stroke->op;
    bool is_removed = found->state.is_removed;
    if ((is_removed && op != KARST_RESTORE) || !can_judge(on, found))
        return;
    if (op == KARST_CLEAR) {
        clear(on, found);
    } else if (!is_removed && stands_at(on, found, found->state.shift)) {
        return;
    } else if (op == KARST_RESTORE && shape_holds(on, found, 0) && stands_at(on, found, 0)) {
        put_state(on, found, false, 0);
        if (is_removed)
            report(on, &found->prop, false);
        on->baking->progress->stroke_has_changed = 1;
    } else if (!is_removed) {
        bool cuts = (op == KARST_DIG || op == KARST_FILL) && !on->baking->progress->needs_nudge;
        (cuts ? lose : follow)(on, found);
    }
}

/* ---- A stroke's props ---- */

/* Props are found where they last stood, but a restore goes by their homes. This gives how many
 * voxels those may lie apart. */
static int32_t drift_of(const karst_stroke2 *stroke)
{
    return stroke->op == KARST_RESTORE ? KARST_PROP_DRIFT : 0;
}

/* It gives how far outside its shape the stroke may turn a lattice point from rock to air, or back.
 */
static int32_t reach_of(const karst_stroke2 *stroke)
{
    if (karst_stroke_is_thin(stroke))
        return KARST_SOFT_DEPTH_MIN + KARST_UNIT;
    return karst_stroke_reads_ground(stroke) ? karst_stroke_growth(stroke) + KARST_UNIT : 0;
}

static bool wants_line(void *context, const karst_region *edges, int axis)
{
    pass *on = context;
    karst_box points = box_of(edges);
    int16_t distances[KARST_TILE_CELLS + 1];
    points.size[axis]++;
    karst_body_measure(on->baking->scratch->isa, &on->body, &points, distances);
    bool is_near = false;
    for (int32_t i = 0; i < points.size[axis]; i++)
        is_near |= distances[i] <= on->reach;
    on->has_sampled |= is_near;
    return is_near;
}

/* It visits the props near the stroke, in cubes of a tile's size, between which it may pause. */
static bool run_pass(karst_baking *baking, const karst_stroke2 *stroke,
                     void (*visit)(void *context, const karst_found_prop *found))
{
    karst_bake_progress *progress = baking->progress;
    pass on = {baking, karst_plan_with(baking->plan, baking->store), stroke, karst_body_of(stroke),
               reach_of(stroke) + drift_of(stroke) * KARST_UNIT};
    karst_region all = karst_stroke_region(stroke);
    int32_t counts[3];
    for (int axis = 0; axis < 3; axis++) {
        all.low[axis] = karst_max(all.low[axis] - 1 - drift_of(stroke), -KARST_WORLD_EDGE);
        all.high[axis] = karst_min(all.high[axis] + drift_of(stroke), KARST_WORLD_EDGE - 1);
        counts[axis] = (all.high[axis] - all.low[axis]) / KARST_TILE_CELLS + 1;
    }
    karst_prop_search search = {&on.edited, baking->scratch, .wants = wants_line, .visit = visit,
                                .context = &on};
    while (progress->prop_cube < counts[0] * counts[1] * counts[2]) {
        for (int32_t axis = 0, rest = progress->prop_cube; axis < 3; rest /= counts[axis++]) {
            search.region.low[axis] = all.low[axis] + rest % counts[axis] * KARST_TILE_CELLS;
            search.region.high[axis] =
                karst_min(search.region.low[axis] + KARST_TILE_CELLS - 1, all.high[axis]);
        }
        progress->prop_cube++;
        karst_box cube = box_of(&search.region);
        if (karst_body_misses(&on.body, &cube, on.reach + KARST_UNIT))
            continue;
        baking->scratch->used = 0;
        on.has_sampled = false;
        karst_search_props(&search);
        if (baking->scratch->exhausted ||
            (on.has_sampled && progress->should_pause && progress->should_pause(progress->context)))
            return false;
    }
    progress->prop_cube = 0;
    return true;
}

bool karst_props_before_stroke(karst_baking *baking, const karst_stroke2 *stroke)
{
    int32_t *stage = &baking->progress->prop_stage;
    if (*stage >= FOUND_NONE)
        return true;
    if (stroke->rules < 2 || stroke->op == KARST_PAINT)
        *stage = FOUND_NONE;
    else if (stroke->op == KARST_CLEAR)
        *stage = FOUND_SOME;
    else if (run_pass(baking, stroke, look_at))
        *stage = *stage == LOOKING && stroke->op != KARST_RESTORE ? FOUND_NONE : FOUND_SOME;
    return *stage >= FOUND_NONE;
}

bool karst_props_after_stroke(karst_baking *baking, const karst_stroke2 *stroke)
{
    if (baking->progress->prop_stage == FOUND_SOME && !run_pass(baking, stroke, settle))
        return false;
    baking->progress->prop_stage = LOOKING;
    return true;
}
