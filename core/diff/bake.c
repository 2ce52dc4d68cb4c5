#include "core/diff/bake.h"

#include "core/brushes/stroke.h"
#include "core/diff/brick.h"
#include "core/diff/overlay.h"
#include "core/field/canvas.h"
#include "core/field/field.h"

/* ---- Protected materials and yields ---- */

/* These steps of baking need the generated ground: they find what a stroke may not touch, and count
 * its yield. */

/* These are the generated samples of a box of up to 32 cubed, and of one more on every side. */
typedef struct unedited_samples {
    karst_box box;
    const int16_t *density;
    const uint8_t *materials; /* Samples of air have the material that they would be made of. */
} unedited_samples;

static unedited_samples sample_unedited(const karst_plan *plan, karst_scratch *scratch,
                                        karst_box box)
{
    for (int axis = 0; axis < 3; axis++) {
        int32_t apron = axis == 2 ? 2 : 1; /* Painting takes a slice more. */
        box.origin[axis] -= apron;
        box.size[axis] += 2 * apron;
    }
    int32_t area = box.size[0] * box.size[1], count = area * (box.size[2] - 2);
    int16_t *density = KARST_TAKE(scratch, int16_t, count + 2 * area);
    uint8_t *materials = KARST_TAKE(scratch, uint8_t, count + 2 * area);
    size_t mark = scratch->used;
    karst_sampled *sampled = KARST_TAKE(scratch, karst_sampled, 1);
    uint16_t *offsets = KARST_TAKE(scratch, uint16_t, count);
    karst_plan unedited = karst_plan_with(plan, NULL);
    karst_field_sample(&unedited, scratch, &box, density, sampled);
    for (int32_t i = 0; i < count; i++)
        offsets[i] = (uint16_t)(area + i);
    karst_field_paint(sampled, offsets, count, materials + area);
    scratch->used = mark;
    return (unedited_samples){box, density, materials};
}

/* It finds the materials that a stroke must leave alone, and returns whether there are any. Index 0
 * is for air. */
static bool find_protected(const karst_plan *plan, const karst_stroke *stroke,
                           bool is_protected[256])
{
    const karst_brush *brush = karst_brush_of(stroke->op);
    bool filtered = karst_stroke_has_filter(stroke);
    bool any = filtered;
    memset(is_protected, 0, 256 * sizeof *is_protected);
    is_protected[0] = filtered && brush->filters_air;
    for (uint32_t id = 1; id < (uint32_t)plan->palette->end; id++) {
        is_protected[id] = (filtered && !karst_stroke_affects(stroke, id)) ||
                           (!brush->undoes_edits && plan->palette->at[id].indestructible);
        any |= is_protected[id];
    }
    return any;
}

static int32_t offset_in(const karst_box *box, int32_t stride, const int32_t at[3])
{
    return (at[2] - box->origin[2]) * stride + (at[1] - box->origin[1]) * box->size[0] + at[0] -
           box->origin[0];
}

/* It gives a sample's material as edited, or 0 for air. */
KARST_INLINE int32_t material_of(const unedited_samples *unedited, int32_t offset,
                                 const karst_edit_brick *brick, int32_t index)
{
    if (karst_edited_density(brick, index, unedited->density[offset]) >= 0)
        return 0;
    int32_t painted = karst_edit_value(brick, KARST_PAINTED, index);
    return painted ? painted : unedited->materials[offset];
}

/* Across the brick's border it is the generated ground that counts. */
static bool is_beside_protected(const unedited_samples *unedited, int32_t offset,
                                const karst_edit_brick *brick, int32_t index,
                                const bool is_protected[256])
{
    int32_t step = 1;
    for (int axis = 0; axis < 3; step *= unedited->box.size[axis++]) {
        for (int32_t side = -1; side <= 1; side += 2) {
            int32_t along = (index >> 4 * axis & 15) + side;
            bool within = along >= 0 && along < KARST_EDIT_SIDE;
            if (is_protected[material_of(unedited, offset + side * step, within ? brick : NULL,
                                         index + side * (1 << 4 * axis))])
                return true;
        }
    }
    return false;
}

/* It gives the first sample of one of a piece's rows. */
static void row_start(const karst_box *piece, int32_t row, int32_t at[3])
{
    at[0] = piece->origin[0];
    at[1] = piece->origin[1] + row % piece->size[1];
    at[2] = piece->origin[2] + row / piece->size[1];
}

/* It lowers the stroke's `depths` to no effect wherever it may not act. `piece` is their part that
 * lies in the brick. With `shield`, air beside such rock stays too, and so does that surface. */
static void protect(const unedited_samples *unedited, const karst_edit_brick *brick,
                    const karst_box *piece, const bool is_protected[256], bool shield,
                    const karst_grid *depths)
{
    for (int32_t row = 0, at[3]; row < piece->size[1] * piece->size[2]; row++) {
        row_start(piece, row, at);
        int16_t *depth = depths->samples + offset_in(&depths->box, depths->stride, at);
        int32_t offset =
            offset_in(&unedited->box, unedited->box.size[0] * unedited->box.size[1], at);
        int32_t index = karst_edit_index(at[0], at[1], at[2]);
        for (int32_t x = 0; x < piece->size[0]; x++) {
            if (depth[x] == -KARST_BRICK_LIMIT)
                continue;
            int32_t material = material_of(unedited, offset + x, brick, index + x);
            if (is_protected[material] ||
                (shield && !material &&
                 is_beside_protected(unedited, offset + x, brick, index + x, is_protected)))
                depth[x] = -KARST_BRICK_LIMIT;
        }
    }
}

/* It adds up what changed from one brick to the next within `piece`. */
static void count_yield(const unedited_samples *unedited, const karst_edit_brick *before,
                        const karst_edit_brick *after, const karst_box *piece,
                        karst_outcome *outcome)
{
    for (int32_t row = 0, at[3]; row < piece->size[1] * piece->size[2]; row++) {
        row_start(piece, row, at);
        int32_t offset =
            offset_in(&unedited->box, unedited->box.size[0] * unedited->box.size[1], at);
        int32_t index = karst_edit_index(at[0], at[1], at[2]);
        for (int32_t x = 0; x < piece->size[0]; x++) {
            int32_t was = material_of(unedited, offset + x, before, index + x);
            int32_t is = material_of(unedited, offset + x, after, index + x);
            outcome->removed[was] += was != is && was;
            outcome->added[is] += was != is && is;
        }
    }
}

/* ---- Strokes and their boxes ---- */

enum {
    SIDE = KARST_EDIT_SIDE,
    CHUNK = 2 * SIDE, /* A stroke is worked through in cubes of this many lattice points. */
    LIMIT = KARST_BRICK_LIMIT,
    FALLOFF_MAX = 60 * KARST_UNIT /* This keeps the falloff within KARST_FAR. */
};

/* This is the state of one stroke at one LOD. Its boxes are in lattice points, and may be larger
 * than a grid. */
typedef struct baking {
    const karst_plan *plan;
    karst_scratch *scratch;
    const karst_brick_store *store;
    const karst_stroke *stroke;
    const karst_brush *brush;
    karst_shape shape;
    int32_t falloff; /* It is in 1/256 voxel. */
    bool has_protected, is_protected[256];
    bool counting, changed;
    karst_outcome *outcome;
    /* The first is around the shape, and the second around all that the stroke changes. */
    karst_box inside, reach;
} baking;

static bool is_empty(const karst_box *box)
{
    return box->size[0] <= 0 || box->size[1] <= 0 || box->size[2] <= 0;
}

static karst_box overlap(karst_box a, const karst_box *b)
{
    for (int axis = 0; axis < 3; axis++) {
        int32_t end = karst_min(a.origin[axis] + a.size[axis], b->origin[axis] + b->size[axis]);
        a.origin[axis] = karst_max(a.origin[axis], b->origin[axis]);
        a.size[axis] = end - a.origin[axis];
    }
    return a;
}

/* It gives the lattice points within `margin` (in 1/256 cell) of the shape's own box. */
static karst_box box_around(const karst_shape *shape, int32_t lod, int32_t margin)
{
    karst_box box = {lod};
    for (int axis = 0; axis < 3; axis++) {
        int64_t middle = karst_component(shape->anchor, axis) >> lod,
                half = (shape->half[axis] >> lod) + margin;
        box.origin[axis] = (int32_t)((middle - half + KARST_UNIT - 1) >> 8);
        box.size[axis] = (int32_t)((middle + half) >> 8) - box.origin[axis] + 1;
    }
    return box;
}

/* It calls `visit` with cubes that start at a brick's corner, until that returns true or the
 * baking must stop. */
static bool any_chunk(baking *on, const karst_box *over,
                      bool (*visit)(baking *on, const karst_box *chunk))
{
    karst_box chunk = {over->lod, {0}, {CHUNK, CHUNK, CHUNK}};
    int32_t first[3], end[3], *at = chunk.origin;
    for (int axis = 0; axis < 3; axis++) {
        first[axis] = karst_brick_start(karst_brick_of(over->origin[axis]));
        end[axis] = over->origin[axis] + over->size[axis];
    }
    for (at[2] = first[2]; at[2] < end[2]; at[2] += CHUNK) {
        for (at[1] = first[1]; at[1] < end[1]; at[1] += CHUNK) {
            for (at[0] = first[0]; at[0] < end[0]; at[0] += CHUNK) {
                on->scratch->used = 0;
                if (!karst_scratch_has_room(on->scratch) || visit(on, &chunk))
                    return true;
            }
        }
    }
    return false;
}

/* It measures how deep inside the shape each sample lies, from -LIMIT up. It returns false if all
 * are at that end. */
static bool measure_depths(const baking *on, const karst_box *box, karst_grid *depths)
{
    karst_canvas canvas = {.scratch = on->scratch,
                           .box = *box,
                           .bound = {-LIMIT, -LIMIT},
                           .margin = LIMIT,
                           .limit = KARST_FAR};
    karst_carve(&canvas, &on->shape, 0, 0);
    if (canvas.bound.high == -LIMIT)
        return false;
    *depths = karst_grid_take(on->scratch, box);
    karst_grid_fill(on->scratch->isa, depths, -LIMIT);
    canvas.grid = depths;
    karst_carve(&canvas, &on->shape, 0, 0);
    return true;
}

static bool holds_point(baking *on, const karst_box *chunk)
{
    karst_box box = overlap(*chunk, &on->inside);
    karst_grid depths;
    if (!measure_depths(on, &box, &depths))
        return false;
    for (int32_t z = 0; z < box.size[2]; z++)
        for (int32_t i = 0; i < box.size[0] * box.size[1]; i++)
            if (karst_grid_slice(&depths, z)[i] >= 0)
                return true;
    return false;
}

/* ---- One brick ---- */

static const karst_edit_brick *bake_brick(const baking *on, karst_brick_key key,
                                          const karst_edit_brick *before, const karst_box *piece,
                                          const karst_grid *depths, karst_edit_brick *draft)
{
    const karst_stroke *stroke = on->stroke;
    karst_brick_open(on->scratch->isa, draft, before, on->brush->planes);
    karst_brush_pass pass = {.piece = piece,
                             .depths = depths,
                             .material = (int32_t)stroke->material,
                             .strength = stroke->strength / (1 << key.lod),
                             .falloff = karst_max(on->falloff >> key.lod, 1)};
    int16_t defaults[KARST_PLANES][SIDE];
    for (int plane = 0; plane < KARST_PLANES; plane++) {
        const int16_t *own = karst_brick_plane(draft, plane);
        for (int x = 0; x < SIDE; x++)
            defaults[plane][x] = karst_plane_default(plane);
        pass.planes[plane] = own ? draft->samples + (own - draft->samples) : defaults[plane];
        pass.steps[plane] = own ? SIDE : 0;
    }
    on->brush->kernel[on->scratch->isa](&pass);
    return karst_brick_finish(on->scratch->isa, draft, key);
}

/* ---- One chunk ---- */

typedef struct chunk_work {
    karst_grid depths;
    /* The unedited samples must cover this box. They are made when first needed. */
    karst_box unedited_box;
    unedited_samples unedited;
    karst_edit_brick *draft;
} chunk_work;

static const unedited_samples *unedited_of(const baking *on, chunk_work *work)
{
    if (!work->unedited.density)
        work->unedited = sample_unedited(on->plan, on->scratch, work->unedited_box);
    return &work->unedited;
}

static void bake_piece(baking *on, chunk_work *work, karst_brick_key key, const karst_box *piece)
{
    const karst_brick_store *store = on->store;
    const karst_stroke *stroke = on->stroke;
    const karst_edit_brick *before = store->find(store->context, key);
    if (!before && on->brush->undoes_edits)
        return;
    if (on->has_protected)
        protect(unedited_of(on, work), before, piece, on->is_protected,
                on->brush->removes_rock && on->brush->removes_rock(stroke), &work->depths);
    const karst_edit_brick *after = bake_brick(on, key, before, piece, &work->depths, work->draft);
    if ((before ? before->sum : 0) == (after ? after->sum : 0))
        return;
    karst_box counted = overlap(*piece, &on->inside);
    if (on->counting && key.lod == 0 && !is_empty(&counted))
        count_yield(unedited_of(on, work), before, after, &counted, on->outcome);
    store->put(store->context, key, after);
    on->changed = true;
}

static bool bake_chunk(baking *on, const karst_box *chunk)
{
    karst_box box = overlap(*chunk, &on->reach);
    chunk_work work = {.unedited_box = on->has_protected ? box : overlap(box, &on->inside),
                       .draft = karst_brick_take(on->scratch)};
    /* Depths are wanted for whole rows of bricks. */
    box.size[0] =
        karst_brick_start(karst_brick_of(box.origin[0] + box.size[0] - 1) + 1) - chunk->origin[0];
    box.origin[0] = chunk->origin[0];
    for (int32_t i = 0; i < 8; i++) {
        karst_box brick = {chunk->lod, {0}, {SIDE, SIDE, SIDE}};
        for (int axis = 0; axis < 3; axis++)
            brick.origin[axis] = chunk->origin[axis] + (i >> axis & 1) * SIDE;
        karst_brick_key key = {brick.lod, karst_brick_of(brick.origin[0]),
                               karst_brick_of(brick.origin[1]), karst_brick_of(brick.origin[2])};
        karst_box piece = overlap(brick, &on->reach);
        if (is_empty(&piece) || (on->store->wants && !on->store->wants(on->store->context, key)))
            continue;
        if (!work.depths.samples && !measure_depths(on, &box, &work.depths))
            break;
        bake_piece(on, &work, key, &piece);
    }
    return false;
}

static void bake_stroke(baking *on)
{
    enum {
        ROUNDING = 32 /* This is the error of distances and hulls, in 1/256 cell. */
    };
    int32_t band = on->brush->writes_distance ? LIMIT * on->shape.stretch / 256 : 0;
    for (int32_t lod = 0; lod <= KARST_LOD_MAX; lod++) {
        on->inside = box_around(&on->shape, lod, ROUNDING);
        on->reach = box_around(&on->shape, lod, band + ROUNDING);
        if (!is_empty(&on->inside) && any_chunk(on, &on->inside, holds_point))
            any_chunk(on, &on->reach, bake_chunk);
    }
}

karst_status karst_bake(const karst_plan *plan, karst_scratch *scratch,
                        const karst_brick_store *store, const karst_stroke *strokes, uint32_t count,
                        bool counting, karst_outcome *outcome)
{
    memset(outcome, 0, sizeof *outcome);
    karst_scratch_begin(scratch);
    for (uint32_t i = 0; i < count && !scratch->exhausted; i++) {
        const karst_brush_shape *shape = karst_brush_shape_of(strokes[i].shape);
        baking on = {plan,
                     scratch,
                     store,
                     &strokes[i],
                     karst_brush_of(strokes[i].op),
                     shape->build(&strokes[i]),
                     karst_min(shape->depth(&strokes[i]), FALLOFF_MAX),
                     .counting = counting,
                     .outcome = outcome};
        on.has_protected = find_protected(plan, on.stroke, on.is_protected);
        bake_stroke(&on);
        if (!on.changed)
            continue;
        karst_region own = karst_stroke_region(on.stroke);
        outcome->changed = outcome->has_changed ? karst_region_hull(outcome->changed, own) : own;
        outcome->has_changed = 1;
    }
    return karst_scratch_status(scratch);
}

karst_status karst_store_bake(const karst_plan *plan, karst_scratch *scratch,
                              const karst_brick_store *store, const karst_stroke *strokes,
                              uint32_t count, uint32_t flags, karst_outcome *outcome)
{
    if (store->size < sizeof *store || !store->find || !store->put)
        return KARST_ERR_BAD_REQUEST;
    karst_status status = karst_strokes_check(plan, strokes, count);
    return status == KARST_OK ? karst_bake(plan, scratch, store, strokes, count,
                                           !(flags & KARST_NO_VOLUMES), outcome)
                              : status;
}
