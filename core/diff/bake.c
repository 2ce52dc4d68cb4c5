#include "core/diff/bake.h"

#include "core/diff/baking.h"
#include "core/diff/stroke_list.h"
#include "core/field/canvas.h"

enum {
    SIDE = KARST_EDIT_SIDE,
    CHUNK = KARST_CHUNK,
    LIMIT = KARST_BRICK_LIMIT
};

/* ---- A stroke's chunks ---- */

/* It tells whether the shape is well clear of a row of chunks, which starts with this one. */
static bool misses_row(const karst_shape *shape, const karst_box *chunk, int32_t chunks)
{
    enum {
        CLEARANCE = 2 * LIMIT /* That is far more than any rounding. */
    };
    int64_t unit = (int64_t)KARST_UNIT << chunk->lod, side = unit * CHUNK / 2;
    karst_point half = {side * chunks, side, side};
    karst_point corner = {chunk->origin[0] * unit, chunk->origin[1] * unit,
                          chunk->origin[2] * unit};
    return karst_shape_least(shape, karst_plus(corner, half), half) >> chunk->lod > CLEARANCE;
}

/* It calls `visit` with cubes that start at a brick's corner, from where the progress stands. It
 * returns true as soon as `visit` does, and false after the last or if the baking must stop. */
static bool any_chunk(karst_baking *on, const karst_box *over,
                      bool (*visit)(karst_baking *on, const karst_box *chunk))
{
    karst_bake_progress *progress = on->progress;
    int32_t first[3], count[3];
    for (int axis = 0; axis < 3; axis++) {
        first[axis] = karst_brick_start(karst_brick_of(over->origin[axis]));
        count[axis] = (over->origin[axis] + over->size[axis] - first[axis] + CHUNK - 1) / CHUNK;
    }
    while (progress->chunk < count[0] * count[1] * count[2]) {
        int32_t row = progress->chunk / count[0], x = progress->chunk % count[0];
        karst_box chunk = {over->lod,
                           {first[0] + x * CHUNK, first[1] + row % count[1] * CHUNK,
                            first[2] + row / count[1] * CHUNK},
                           {CHUNK, CHUNK, CHUNK}};
        bool has_body = on->placed.stroke->rules > 1;
        if (has_body && karst_body_misses(&on->placed.body, &chunk, on->placed.band)) {
            progress->chunk++;
            continue;
        }
        if (!has_body && x == 0 && count[0] > 2 &&
            misses_row(&on->placed.shape, &chunk, count[0])) {
            progress->chunk += count[0];
            continue;
        }
        if (!karst_baking_go_on(on))
            return false;
        if (visit(on, &chunk))
            return true;
        progress->chunk++;
    }
    return false;
}

/* It measures how deep inside the shape each sample lies, from -LIMIT up. It may return false if
 * all are at that end. */
static bool measure_depths(const karst_baking *on, const karst_box *box, karst_grid *depths)
{
    if (on->placed.stroke->rules > 1) {
        int32_t area = box->size[0] * box->size[1];
        *depths = (karst_grid){*box, area, KARST_TAKE(on->scratch, int16_t, area * box->size[2])};
        karst_stroke_measure(on->scratch->isa, &on->placed, box, depths->samples);
        return true;
    }
    karst_canvas canvas = {.scratch = on->scratch,
                           .box = *box,
                           .bound = {-LIMIT, -LIMIT},
                           .margin = LIMIT,
                           .limit = KARST_FAR};
    karst_carve(&canvas, &on->placed.shape, 0, 0);
    if (canvas.bound.high == -LIMIT)
        return false;
    *depths = karst_grid_take(on->scratch, box);
    karst_grid_fill(on->scratch->isa, depths, -LIMIT);
    canvas.grid = depths;
    karst_carve(&canvas, &on->placed.shape, 0, 0);
    return true;
}

static bool holds_point(karst_baking *on, const karst_box *chunk)
{
    karst_box box = karst_box_overlap(*chunk, &on->placed.inside);
    karst_grid depths;
    if (!measure_depths(on, &box, &depths))
        return false;
    int16_t deepest = -LIMIT;
    for (int32_t z = 0; z < box.size[2] && deepest < 0; z++)
        for (int32_t i = 0; i < box.size[0] * box.size[1]; i++)
            deepest = karst_max16(deepest, karst_grid_slice(&depths, z)[i]);
    return deepest >= 0;
}

/* ---- One chunk ---- */

typedef struct chunk_work {
    karst_box box; /* This is the chunk's part of the stroke's reach. */
    karst_grid depths;
    karst_ground ground; /* It is sampled when it is first needed. */
    karst_edit_brick *draft;
} chunk_work;

/* Only samples within the shape can change their material, so yields need no others. */
static const karst_ground *ground_of(const karst_baking *on, chunk_work *work)
{
    if (work->ground.wanted)
        return &work->ground;
    const karst_placed_stroke *placed = &on->placed;
    bool protects = on->protection.any;
    karst_box over =
        protects || placed->joins ? work->box : karst_box_overlap(work->box, &placed->inside);
    int32_t least = placed->joins ? -placed->least_inside : 0;
    work->ground = karst_ground_sample(
        on->plan, on->scratch, &work->depths, &over,
        (int16_t)(protects ? karst_least_effective_depth(placed) : least), on->protection.shields);
    return &work->ground;
}

KARST_VECTORIZED(any_in_rows, (const karst_brush_pass *pass, int16_t least, bool *any),
                 (pass, least, any))
{
    const karst_box piece = *pass->piece;
    int32_t step = pass->depths->box.size[0];
    for (int32_t z = piece.origin[2]; z < piece.origin[2] + piece.size[2] && !*any; z++) {
        const int16_t *restrict row = karst_row_depths(pass, piece.origin[1], z);
        int16_t most[SIDE];
        memcpy(most, row, sizeof most);
        for (int32_t y = 1; y < piece.size[1]; y++) {
            KARST_KEEP_LOOP
            for (int32_t x = 0; x < SIDE; x++)
                most[x] = karst_max16(most[x], row[y * step + x]);
        }
        int16_t deepest = -LIMIT;
        for (int32_t x = 0; x < SIDE; x++)
            deepest = karst_max16(deepest, most[x]);
        *any = deepest >= least;
    }
}

static bool has_effect(const karst_baking *on, const chunk_work *work, const karst_box *piece)
{
    bool any = false;
    any_in_rows[on->scratch->isa](&(karst_brush_pass){.piece = piece, .depths = &work->depths},
                                  karst_least_effective_depth(&on->placed), &any);
    return any;
}

/* A listed stroke is replayed without the generated ground. */
static bool can_be_listed(const karst_baking *on, const chunk_work *work, const karst_box *piece)
{
    const karst_stroke2 *stroke = on->placed.stroke;
    if (stroke->only)
        return false;
    return (stroke->rules > 1 && !on->protection.any && !on->placed.joins) ||
           karst_stroke_replays(on->scratch->isa, &on->placed, piece, &work->depths);
}

static void bake_piece(karst_baking *on, chunk_work *work, karst_brick_key key,
                       const karst_box *piece)
{
    const karst_brick_store *store = on->store;
    const karst_placed_stroke *placed = &on->placed;
    karst_isa isa = on->scratch->isa;
    if (!has_effect(on, work, piece))
        return;
    const karst_edit_brick *before = store->find(store->context, key);
    if (!before && placed->brush->undoes_edits)
        return;
    if (placed->joins)
        karst_ground_join(ground_of(on, work), placed, before, piece, &work->depths);
    if (on->protection.any) {
        karst_ground_protect(ground_of(on, work), &on->protection, before, piece, &work->depths);
        if (!has_effect(on, work, piece))
            return;
    }
    karst_brick_open(isa, work->draft, before, placed->brush->planes);
    karst_stroke_apply(isa, placed, piece, &work->depths, work->draft);
    karst_box counted = karst_box_overlap(*piece, &placed->inside);
    if (placed->stroke->only && !karst_box_is_empty(&counted))
        karst_ground_keep_materials(ground_of(on, work), before, &counted, work->draft);
    const karst_edit_brick *after = karst_brick_finish(isa, work->draft, key);
    if (karst_brick_sum(before) == karst_brick_sum(after))
        return;
    if (on->counting && key.lod == 0 && !karst_box_is_empty(&counted))
        karst_ground_count(ground_of(on, work), before, after, &counted, on->outcome);
    if (after && store->wants_stroke && store->wants_stroke(store->context) &&
        can_be_listed(on, work, piece))
        store->put_stroked(store->context, key, after, placed->stroke);
    else
        store->put(store->context, key, after);
    on->progress->stroke_has_changed = 1;
}

static bool bake_chunk(karst_baking *on, const karst_box *chunk)
{
    const karst_box *reach = &on->placed.reach;
    chunk_work work = {karst_box_overlap(*chunk, reach), .draft = karst_brick_take(on->scratch)};
    /* Depths are wanted for whole rows of bricks. */
    karst_box rows = work.box;
    rows.size[0] =
        karst_brick_start(karst_brick_of(rows.origin[0] + rows.size[0] - 1) + 1) - chunk->origin[0];
    rows.origin[0] = chunk->origin[0];
    for (int32_t i = 0; i < 8; i++) {
        karst_brick_key key = {chunk->lod, karst_brick_of(chunk->origin[0]) + (i & 1),
                               karst_brick_of(chunk->origin[1]) + (i >> 1 & 1),
                               karst_brick_of(chunk->origin[2]) + (i >> 2)};
        karst_box piece = karst_box_overlap(karst_box_of_brick(key), reach);
        if (karst_box_is_empty(&piece) ||
            (on->store->wants && !on->store->wants(on->store->context, key)))
            continue;
        if (!work.depths.samples && !measure_depths(on, &rows, &work.depths))
            break;
        bake_piece(on, &work, key, &piece);
    }
    return false;
}

/* ---- An edit ---- */

/* Under rules 1 a stroke shows at the LODs at which its shape holds a lattice point. Under rules 2
 * it is enough that an edge may cross it, since that is where a mesh has its vertices. */
static void bake_lod(karst_baking *on)
{
    karst_bake_progress *progress = on->progress;
    const karst_placed_stroke *placed = &on->placed;
    karst_stroke_move_to_lod(&on->placed, progress->lod);
    if (placed->stroke->rules > 1) {
        progress->stroke_shows = placed->band > 0 && !karst_box_is_empty(&placed->reach);
    } else if (!progress->stroke_shows && !karst_box_is_empty(&placed->inside) &&
               any_chunk(on, &placed->inside, holds_point)) {
        progress->stroke_shows = 1;
        progress->chunk = 0;
    }
    if (progress->stroke_shows)
        any_chunk(on, &placed->reach, bake_chunk);
}

static void stamp(karst_baking *on)
{
    karst_bake_progress *progress = on->progress;
    for (; progress->lod <= KARST_LOD_MAX; progress->lod++) {
        bake_lod(on);
        if (karst_baking_must_stop(on))
            return;
        progress->stroke_shows = progress->chunk = 0;
        /* An edge of a coarser lattice is one of this lattice too. */
        if (on->placed.stroke->rules > 1 && on->placed.band == 0)
            break;
    }
    progress->stage = progress->needs_nudge ? KARST_STAGE_RESHAPE : KARST_STAGE_DONE;
}

static void take_up(karst_baking *on, const karst_stroke2 *stroke)
{
    on->placed = karst_stroke_place(stroke, 0);
    karst_protection_find(&on->protection, on->plan, stroke);
}

/* It returns false if it had to stop before the stroke's end. */
static bool bake_stroke(karst_baking *on, const karst_stroke2 *stroke)
{
    karst_bake_progress *progress = on->progress;
    const karst_stroke2 nudge = karst_nudge_of(stroke);
    take_up(on, stroke);
    if (!karst_props_before_stroke(on, stroke))
        return false;
    if (stroke->op == KARST_CLEAR)
        progress->stage = KARST_STAGE_DONE;
    if (progress->stage == KARST_STAGE_BEGIN) {
        progress->needs_nudge = karst_stroke_needs_nudge(on);
        progress->stage =
            karst_stroke_reads_ground(stroke) ? KARST_STAGE_RESHAPE : KARST_STAGE_STAMP;
    }
    if (progress->stage == KARST_STAGE_STAMP)
        stamp(on);
    if (progress->stage != KARST_STAGE_DONE && !karst_baking_must_stop(on)) {
        if (progress->needs_nudge)
            take_up(on, &nudge);
        karst_bake_from_ground(on);
    }
    on->placed.stroke = NULL;
    if (karst_baking_must_stop(on) || !karst_props_after_stroke(on, stroke))
        return false;
    karst_outcome *outcome = on->outcome;
    if (progress->stroke_has_changed) {
        karst_region own = karst_stroke_region(stroke);
        outcome->changed = outcome->has_changed ? karst_region_hull(outcome->changed, own) : own;
        outcome->has_changed = 1;
    }
    *progress =
        (karst_bake_progress){progress->should_pause, progress->context, 1, progress->strokes_done};
    return true;
}

static karst_status bake_on(karst_baking *on, karst_strokes strokes)
{
    karst_bake_progress *progress = on->progress;
    if (!progress->has_begun)
        memset(on->outcome, 0, sizeof *on->outcome);
    progress->has_begun = 1;
    karst_scratch_begin(on->scratch);
    for (; progress->strokes_done < strokes.count; progress->strokes_done++) {
        karst_stroke2 stroke = karst_stroke_at(strokes.at, strokes.size, progress->strokes_done);
        if (!bake_stroke(on, &stroke))
            break;
    }
    return karst_scratch_status(on->scratch);
}

karst_status karst_bake(const karst_plan *plan, karst_scratch *scratch,
                        const karst_brick_store *store, karst_strokes strokes, bool counting,
                        karst_outcome *outcome)
{
    return bake_on(
        &(karst_baking){plan, scratch, store, &(karst_bake_progress){0}, outcome, counting},
        strokes);
}

karst_status karst_store_bake_part(const karst_plan *plan, karst_scratch *scratch,
                                   const karst_brick_store *store, const karst_stroke2 *strokes,
                                   size_t stroke_size, uint32_t count, uint32_t flags,
                                   karst_outcome *outcome, karst_bake_progress *progress)
{
    if (store->size < sizeof *store || !store->find || !store->put ||
        (store->wants_stroke && !store->put_stroked))
        return KARST_ERR_BAD_REQUEST;
    karst_strokes all = {strokes, stroke_size, count};
    karst_status status = progress->has_begun ? KARST_OK : karst_strokes_check(plan, all);
    karst_baking on = {plan, scratch, store, progress, outcome, !(flags & KARST_NO_VOLUMES)};
    return status == KARST_OK ? bake_on(&on, all) : status;
}

karst_status karst_store_bake(const karst_plan *plan, karst_scratch *scratch,
                              const karst_brick_store *store, const karst_stroke2 *strokes,
                              size_t stroke_size, uint32_t count, uint32_t flags,
                              karst_outcome *outcome)
{
    return karst_store_bake_part(plan, scratch, store, strokes, stroke_size, count, flags, outcome,
                                 &(karst_bake_progress){0});
}
