/* This file bakes the strokes that read the ground: it cuts them into parts, and moves the surface
 * in each. A stroke of several parts goes in rounds, each so short that a part need not see far
 * beyond itself. */
#include "core/diff/patch.h"
#include "core/math/hash.h"

enum {
    PART_SIDE = 40,
    COARSE_PART_SIDE = 16,
    /* Distances change up to here from the shape. A mesh reads them only two cells from a surface.
     */
    MARGIN = 3 * KARST_UNIT,
    SEEN_BEYOND = 4 /* Distances at a point come from surfaces up to this many points away. */
};

/* ---- One part ---- */

enum {
    GUARD_POINT = 1, /* The point is of a protected material. */
    GUARD_AIR = 2    /* It is beside such a point, and stays as it is once it is air. */
};

typedef struct part_work {
    const karst_baking *on;
    karst_patch patch;
    karst_level_set set;
    karst_reshaping reshaping;
    int16_t *previous; /* These are the distances before the step that is under way. */
    uint8_t *guards;   /* It is NULL if nothing is protected. */
} part_work;

static uint8_t *find_guards(const part_work *work)
{
    const karst_level_set *set = &work->set;
    uint8_t *guards =
        memset(KARST_TAKE(work->on->scratch, uint8_t, set->count), 0, (size_t)set->count);
    for (int32_t i = 0; i < set->count; i++) {
        if (set->border[i] || work->patch.density[0][i] >= 0 || !work->patch.generated[i] ||
            !work->on->protection.materials[karst_patch_material(&work->patch, 0, i)])
            continue;
        guards[i] |= GUARD_POINT;
        for (int axis = 0; axis < 3; axis++) {
            guards[i - set->steps[axis]] |= GUARD_AIR;
            guards[i + set->steps[axis]] |= GUARD_AIR;
        }
    }
    return guards;
}

/* It gives the material of the surface that was nearest to a point of air, or 0 if there was none.
 */
static int32_t material_under(const part_work *work, int32_t index)
{
    const karst_level_set *set = &work->set;
    const int16_t *previous = work->previous;
    while (previous[index] >= 0) {
        int32_t lowest = index;
        for (int axis = 0; axis < 3 && !set->border[index]; axis++) {
            for (int32_t side = -1; side <= 1; side += 2) {
                int32_t beside = index + side * set->steps[axis];
                lowest = previous[beside] < previous[lowest] ? beside : lowest;
            }
        }
        if (lowest == index)
            return 0;
        index = lowest;
    }
    return karst_patch_material(&work->patch, 1, index);
}

KARST_VECTORIZED(mark_turned,
                 (const int16_t *restrict before, const int16_t *restrict after, int32_t count,
                  uint8_t *restrict marks),
                 (before, after, count, marks))
{
    for (int32_t i = 0; i < (count & -KARST_LANES_MAX); i++)
        marks[i] = (before[i] ^ after[i]) < 0;
}

/* It gives new rock its material, which for a nudge is the fill's own, and takes back what the step
 * may not do. */
static void settle_step(const part_work *work)
{
    const karst_level_set *set = &work->set;
    const int16_t *previous = work->previous;
    for (int32_t i = 0; work->guards && i < set->count; i++)
        if (work->guards[i] & (previous[i] < 0 ? GUARD_POINT : GUARD_AIR))
            set->distances[i] = previous[i];
    const karst_brush *brush = work->on->placed.brush;
    int32_t up = brush->upward ? brush->upward(&work->reshaping) : 0;
    mark_turned[set->isa](previous, set->distances, set->count, set->marks);
    for (int32_t i = 0, count = karst_level_set_list(set); i < count; i++) {
        int32_t index = set->listed[i], given = (int32_t)work->reshaping.stroke->material;
        /* Rock goes only from under air, and comes only on top of rock. */
        if (up && (previous[index] < 0 ? previous[index + up] < 0 : previous[index - up] >= 0)) {
            set->distances[index] = previous[index];
            continue;
        }
        bool is_inside = work->reshaping.outside[index] < work->reshaping.growth;
        if (previous[index] < 0) {
            set->distances[index] = (int16_t)(is_inside ? set->distances[index] : -1);
            continue;
        }
        int32_t material = is_inside ? material_under(work, index) : 0;
        if (material && !work->on->protection.materials[material])
            work->patch.painted[1][index] =
                (int16_t)(work->on->progress->needs_nudge ? given : material);
        else
            set->distances[index] = 0;
    }
}

/* A sculpt of a few units would always round the same way, and many of them would build terraces.
 * So it rounds by a hash of the ground, which each of them changes. */
static int32_t rounding_of(const part_work *work)
{
    const karst_stroke2 *stroke = work->reshaping.stroke;
    if (stroke->op != KARST_SCULPT || karst_abs(stroke->strength) >= KARST_UNIT / 8)
        return 1 << (KARST_LEVEL_BITS - 1);
    uint32_t sum = 0;
    for (int32_t i = 0; i < work->patch.count; i++)
        sum += (uint16_t)work->patch.density[0][i];
    return (int32_t)(karst_mix32(sum) >> (32 - KARST_LEVEL_BITS));
}

static bool is_one_part(const karst_baking *on)
{
    return karst_part_count(&on->placed.reach, PART_SIDE) == 1;
}

static int32_t steps_per_round(const karst_baking *on)
{
    return is_one_part(on) ? INT16_MAX : KARST_ROUND_REACH / on->placed.brush->step_reach;
}

static int32_t steps_left(const karst_baking *on)
{
    return on->placed.brush->step_count(on->placed.stroke) -
           on->progress->round * steps_per_round(on);
}

static bool has_surface_in_shape(const part_work *work)
{
    const karst_level_set *set = &work->set;
    for (int32_t i = 0, count = karst_level_set_list_surface(set); i < count; i++)
        if (work->reshaping.outside[set->listed[i]] < work->reshaping.growth + KARST_UNIT)
            return true;
    return false;
}

static bool reshape_part(const karst_baking *on, const karst_box *core, const karst_box *box)
{
    const karst_placed_stroke *placed = &on->placed;
    karst_scratch *scratch = on->scratch;
    part_work work = {on};
    if ((!is_one_part(on) && !karst_may_have_surface(on, box)) ||
        !karst_patch_open(on, box, false, &work.patch))
        return false;
    size_t size = (size_t)work.patch.count * sizeof(int16_t);
    int16_t *outside = memset(karst_take_bytes(scratch, size), 0x3f, size);
    int32_t growth = karst_stroke_growth(placed->stroke);
    karst_body_measure(scratch->isa, &placed->body, box, outside);
    if (!karst_patch_sample(on, &work.patch, outside, growth + 2 * KARST_UNIT))
        return false;
    const karst_level_set *set = &work.set;
    work.set = karst_level_set_take(scratch, box);
    work.reshaping = (karst_reshaping){placed->stroke, &placed->body, growth, set, outside};
    karst_level_set_load(set, work.patch.density[0]);
    if (!has_surface_in_shape(&work))
        return false;
    karst_level_set_normalise(set, work.patch.density[0]);
    karst_level_set_extend(set);
    const int16_t *before = memcpy(karst_take_bytes(scratch, size), set->distances, size);
    work.previous = karst_take_bytes(scratch, size);
    work.guards = on->protection.any ? find_guards(&work) : NULL;
    for (int32_t left = karst_min(steps_left(on), steps_per_round(on)); left > 0; left--) {
        memcpy(work.previous, set->distances, size);
        placed->brush->step(&work.reshaping);
        settle_step(&work);
        karst_level_set_extend(set);
    }
    karst_patch_take_change(scratch->isa, &work.patch, before, set->distances, rounding_of(&work));
    return karst_patch_store(on, &work.patch, core, !is_one_part(on));
}

static bool commit_part(const karst_baking *on, const karst_box *core, const karst_box *box)
{
    (void)box;
    karst_patch_commit(on, core);
    return false;
}

/* ---- A stroke's stages ---- */

/* It calls `visit` with each part of the stroke's reach at a LOD, and with that part and `apron`
 * more points, from where the progress stands. It returns false if the baking must stop. */
static bool each_part(karst_baking *on, int32_t lod, int32_t side, int32_t apron,
                      bool (*visit)(const karst_baking *on, const karst_box *core,
                                    const karst_box *box))
{
    karst_bake_progress *progress = on->progress;
    const karst_placed_stroke *placed = &on->placed;
    const karst_box all = karst_box_grown(placed->reach, 1);
    int32_t margin = (karst_stroke_growth(placed->stroke) >> lod) + MARGIN;
    for (; progress->chunk < karst_part_count(&placed->reach, side); progress->chunk++) {
        karst_box core = karst_part_of(&placed->reach, side, progress->chunk);
        karst_box box = karst_box_overlap(karst_box_grown(core, apron), &all);
        if (karst_body_misses(&placed->body, &core, margin))
            continue;
        if (!karst_baking_go_on(on))
            return false;
        if (visit(on, &core, &box))
            progress->stroke_has_changed = progress->pass_has_changed = 1;
    }
    progress->chunk = 0;
    return !karst_baking_must_stop(on);
}

/* It returns whether the stroke shows there. */
static bool move_to_lod(karst_placed_stroke *placed, int32_t lod)
{
    int32_t growth = karst_stroke_growth(placed->stroke) >> lod;
    karst_body_move_to_lod(&placed->body, lod);
    placed->inside = karst_body_box(&placed->body, growth);
    placed->reach = karst_body_box(&placed->body, growth + MARGIN);
    return karst_box_axes_held(&placed->inside) >= 2;
}

/* It returns false if the baking must stop. */
static bool bake_round(karst_baking *on)
{
    karst_bake_progress *progress = on->progress;
    bool coats = on->placed.brush->coats;
    move_to_lod(&on->placed, 0);
    if (progress->stage == KARST_STAGE_RESHAPE &&
        !each_part(on, 0, PART_SIDE, coats ? SEEN_BEYOND + 1 : SEEN_BEYOND + KARST_ROUND_REACH,
                   coats ? karst_coat_part : reshape_part))
        return false;
    progress->stage = KARST_STAGE_COMMIT;
    bool is_pending = !coats && !is_one_part(on) && progress->pass_has_changed;
    if (is_pending && !each_part(on, 0, PART_SIDE, 0, commit_part))
        return false;
    progress->round++;
    progress->stage = is_pending && steps_left(on) > 0 ? KARST_STAGE_RESHAPE : KARST_STAGE_COARSEN;
    progress->pass_has_changed = 0;
    progress->lod = 1;
    return true;
}

void karst_bake_from_ground(karst_baking *on)
{
    karst_bake_progress *progress = on->progress;
    while (progress->stage < KARST_STAGE_COARSEN)
        if (!bake_round(on))
            return;
    /* A LOD that has not changed leaves those after it as they are. */
    for (bool goes_on = progress->stroke_has_changed;
         goes_on && progress->lod <= KARST_LOD_MAX && move_to_lod(&on->placed, progress->lod);
         progress->lod++) {
        if (!each_part(on, progress->lod, COARSE_PART_SIDE, SEEN_BEYOND + 1, karst_coarsen_part))
            return;
        goes_on = progress->pass_has_changed;
        progress->pass_has_changed = 0;
    }
    progress->stage = KARST_STAGE_DONE;
}
