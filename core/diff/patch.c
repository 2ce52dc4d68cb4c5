#include "core/diff/patch.h"

#include "core/field/field.h"

enum {
    LIMIT = KARST_BRICK_LIMIT,
    /* A patch and the level set of a stroke take at most this many bytes for each point. */
    BYTES_PER_POINT = 36
};

/* ---- Parts and bricks of a box ---- */

static int32_t parts_along(const karst_box *box, int32_t side, int axis)
{
    return (box->size[axis] + side - 1) / side;
}

int32_t karst_part_count(const karst_box *box, int32_t side)
{
    return parts_along(box, side, 0) * parts_along(box, side, 1) * parts_along(box, side, 2);
}

karst_box karst_part_of(const karst_box *box, int32_t side, int32_t index)
{
    karst_box part = *box;
    for (int axis = 0; axis < 3; axis++) {
        int32_t count = parts_along(box, side, axis), own = index % count;
        int32_t start = box->size[axis] * own / count;
        part.origin[axis] += start;
        part.size[axis] = box->size[axis] * (own + 1) / count - start;
        index /= count;
    }
    return part;
}

/* It gives the bricks that meet a box, one for each index from 0, and false after the last. */
static bool brick_at(const karst_box *box, int32_t index, karst_brick_key *key)
{
    int32_t at[3];
    for (int axis = 0; axis < 3; axis++) {
        int32_t first = karst_brick_of(box->origin[axis]);
        int32_t count = karst_brick_of(box->origin[axis] + box->size[axis] - 1) - first + 1;
        at[axis] = first + index % count;
        index /= count;
    }
    *key = (karst_brick_key){box->lod, at[0], at[1], at[2]};
    return index == 0;
}

bool karst_store_holds_box(const karst_brick_store *store, const karst_box *box)
{
    karst_brick_key key;
    for (int32_t i = 0; store->holds && brick_at(box, i, &key); i++)
        if (!store->holds(store->context, key))
            return false;
    return true;
}

bool karst_may_have_surface(const karst_baking *on, const karst_box *box)
{
    karst_plan edited = karst_plan_with(on->plan, on->store);
    karst_interval all = {INT32_MAX, INT32_MIN};
    for (int32_t i = 0; i < karst_part_count(box, KARST_BOX_MAX); i++) {
        karst_box part = karst_part_of(box, KARST_BOX_MAX, i);
        all = karst_interval_hull(all, karst_field_bound(&edited, on->scratch, &part));
        if (all.low < 0 && all.high >= 0)
            return true;
    }
    return false;
}

/* ---- Reading ---- */

static void read_plane(const karst_box *box, karst_brick_key key, const int16_t *plane,
                       int16_t *values)
{
    const karst_box piece = karst_box_overlap(karst_box_of_brick(key), box);
    for (int32_t z = piece.origin[2]; z < piece.origin[2] + piece.size[2]; z++)
        for (int32_t y = piece.origin[1]; y < piece.origin[1] + piece.size[1]; y++)
            memcpy(values + karst_index_in(box, piece.origin[0], y, z),
                   plane + karst_edit_index(piece.origin[0], y, z),
                   (size_t)piece.size[0] * sizeof *plane);
}

static void read_brick(karst_isa isa, const karst_patch *patch, karst_brick_key key,
                       const karst_edit_brick *brick, bool wants_plain)
{
    _Alignas(KARST_ALIGNMENT) int16_t plain[KARST_EDIT_SAMPLES];
    if (karst_brick_plane(brick, KARST_PAINTED))
        read_plane(&patch->box, key, karst_brick_plane(brick, KARST_PAINTED), patch->painted[0]);
    if (!wants_plain)
        return;
    karst_brick_find_plain(isa, brick, plain);
    read_plane(&patch->box, key, plain, patch->density[0]);
}

bool karst_patch_open(const karst_baking *on, const karst_box *box, bool wants_plain,
                      karst_patch *patch)
{
    karst_scratch *scratch = on->scratch;
    int32_t count = karst_whole_vectors(box->size[0] * box->size[1] * box->size[2]);
    size_t size = (size_t)count * sizeof(int16_t);
    scratch->exhausted |=
        scratch->used + (size_t)count * BYTES_PER_POINT + KARST_SCRATCH_STEP > scratch->capacity;
    if (scratch->exhausted || !karst_store_holds_box(on->store, box))
        return false;
    *patch = (karst_patch){*box, count};
    for (int when = 0; when < 2; when++) {
        patch->density[when] = karst_take_bytes(scratch, size);
        patch->painted[when] = karst_take_bytes(scratch, size);
    }
    patch->generated = memset(KARST_TAKE(scratch, uint8_t, count), 0, (size_t)count);
    memset(patch->painted[0], 0, size);
    if (wants_plain)
        karst_grid_fill(scratch->isa, &(karst_grid){{.size = {1, 1, 1}}, count, patch->density[0]},
                        KARST_NOT_PLAIN);
    karst_brick_key key;
    for (int32_t i = 0; brick_at(box, i, &key); i++) {
        const karst_edit_brick *brick = on->store->find(on->store->context, key);
        if (brick)
            read_brick(scratch->isa, patch, key, brick, wants_plain);
    }
    memcpy(patch->painted[1], patch->painted[0], size);
    return true;
}

/* `sampled` has a slice more than `part` at each end. */
static void find_materials(const karst_baking *on, const karst_patch *patch, const karst_box *part,
                           karst_sampled *sampled, const int16_t *outside, int32_t margin)
{
    karst_scratch *scratch = on->scratch;
    int32_t limit = on->progress->needs_nudge ? INT16_MAX : 0;
    int32_t volume = part->size[0] * part->size[1] * part->size[2], count = 0;
    uint16_t *offsets = KARST_TAKE(scratch, uint16_t, volume);
    int32_t *indices = KARST_TAKE(scratch, int32_t, volume);
    uint8_t *materials = KARST_TAKE(scratch, uint8_t, volume);
    const int16_t *density = patch->density[0];
    for (int32_t z = part->origin[2]; z < part->origin[2] + part->size[2]; z++) {
        for (int32_t y = part->origin[1]; y < part->origin[1] + part->size[1]; y++) {
            int32_t offset = karst_index_in(&sampled->box, part->origin[0], y, z);
            int32_t index = karst_index_in(&patch->box, part->origin[0], y, z);
            for (int32_t x = 0; x < part->size[0]; x++) {
                offsets[count] = (uint16_t)(offset + x);
                indices[count] = index + x;
                count += (density[index + x] < limit) & (outside[index + x] <= margin);
            }
        }
    }
    sampled->edits.planes = 0; /* The patch has what is painted apart. */
    karst_field_paint(sampled, offsets, count, materials);
    for (int32_t i = 0; i < count; i++)
        patch->generated[indices[i]] = materials[i];
}

bool karst_patch_sample(const karst_baking *on, karst_patch *patch, const int16_t *outside,
                        int32_t margin)
{
    karst_scratch *scratch = on->scratch;
    karst_plan edited = karst_plan_with(on->plan, on->store);
    size_t mark = scratch->used;
    int32_t points = patch->box.size[0] * patch->box.size[1] * patch->box.size[2];
    memset(patch->density[0] + points, 0, (size_t)(patch->count - points) * sizeof(int16_t));
    for (int32_t i = 0; i < karst_part_count(&patch->box, KARST_BOX_MAX); i++) {
        karst_box part = karst_part_of(&patch->box, KARST_BOX_MAX, i);
        karst_box box = outside ? karst_box_slices(part, -1, part.size[2] + 2) : part;
        int16_t *density = KARST_TAKE(scratch, int16_t, box.size[0] * box.size[1] * box.size[2]);
        karst_sampled *sampled = outside ? KARST_TAKE(scratch, karst_sampled, 1) : NULL;
        karst_field_sample(&edited, scratch, &box, density, sampled);
        if (scratch->exhausted)
            return false;
        for (int32_t z = part.origin[2]; z < part.origin[2] + part.size[2]; z++)
            for (int32_t y = part.origin[1]; y < part.origin[1] + part.size[1]; y++)
                memcpy(patch->density[0] + karst_index_in(&patch->box, part.origin[0], y, z),
                       density + karst_index_in(&box, part.origin[0], y, z),
                       (size_t)part.size[0] * sizeof *density);
        if (outside)
            find_materials(on, patch, &part, sampled, outside, margin);
        scratch->used = mark;
    }
    memcpy(patch->density[1], patch->density[0], (size_t)patch->count * sizeof(int16_t));
    return true;
}

/* ---- Changing ---- */

/* The old density may be far from a distance. It gives way to the level set as the change grows, so
 * that the rim of a stroke is no step. */
KARST_VECTORIZED(take_change,
                 (const karst_patch *patch, const int16_t *restrict before,
                  const int16_t *restrict after, int32_t rounding, int16_t *restrict density),
                 (patch, before, after, rounding, density))
{
    enum {
        FULL_BITS = 9 /* From an eighth of a cell on, nothing of the old density is left. */
    };
    const int16_t *restrict old = patch->density[0];
    for (int32_t i = 0, count = patch->count & -KARST_LANES_MAX; i < count; i++) {
        int32_t kept = karst_max((1 << FULL_BITS) - karst_abs(after[i] - before[i]), 0);
        int32_t error = old[i] * (1 << KARST_LEVEL_BITS) - before[i];
        int32_t value = (after[i] + (error * kept >> FULL_BITS) + rounding) >> KARST_LEVEL_BITS;
        density[i] =
            (int16_t)(after[i] < 0 ? karst_clamp(value, -LIMIT, -1) : karst_clamp(value, 0, LIMIT));
    }
}

void karst_patch_take_change(karst_isa isa, const karst_patch *patch, const int16_t *before,
                             const int16_t *after, int32_t rounding)
{
    take_change[isa](patch, before, after, rounding, patch->density[1]);
}

/* ---- Writing ---- */

static bool differs_in(int16_t *const values[2], const karst_box *box, const karst_box *piece)
{
    for (int32_t z = piece->origin[2]; z < piece->origin[2] + piece->size[2]; z++) {
        for (int32_t y = piece->origin[1]; y < piece->origin[1] + piece->size[1]; y++) {
            int32_t first = karst_index_in(box, piece->origin[0], y, z);
            if (memcmp(values[0] + first, values[1] + first,
                       (size_t)piece->size[0] * sizeof **values) != 0)
                return true;
        }
    }
    return false;
}

static void write_piece(const karst_patch *patch, const karst_box *piece, bool pending,
                        karst_edit_brick *draft)
{
    int16_t *add = karst_draft_plane(draft, KARST_ADD), *low = karst_draft_plane(draft, KARST_LOW);
    int16_t *high = karst_draft_plane(draft, KARST_HIGH),
            *painted = karst_draft_plane(draft, KARST_PAINTED);
    size_t row_size = (size_t)piece->size[0] * sizeof(int16_t);
    for (int32_t z = piece->origin[2]; z < piece->origin[2] + piece->size[2]; z++) {
        for (int32_t y = piece->origin[1]; y < piece->origin[1] + piece->size[1]; y++) {
            int32_t to = karst_edit_index(piece->origin[0], y, z);
            int32_t from = karst_index_in(&patch->box, piece->origin[0], y, z);
            const int16_t *was = patch->density[0] + from, *is = patch->density[1] + from;
            if (painted)
                memcpy(painted + to, patch->painted[1] + from, row_size);
            if (memcmp(was, is, row_size) == 0)
                continue;
            for (int32_t x = 0; x < piece->size[0]; x++) {
                if (was[x] == is[x])
                    continue;
                low[to + x] = high[to + x] = (int16_t)(pending ? was[x] : is[x]);
                if (add)
                    add[to + x] = (int16_t)(pending ? is[x] - was[x] : 0);
            }
        }
    }
}

KARST_VECTORIZED(count_yield,
                 (const karst_patch *shared, const karst_box *core, karst_outcome *outcome),
                 (shared, core, outcome))
{
    const karst_patch patch = *shared;
    for (int32_t start = 0; start < patch.count; start += KARST_LANES_MAX) {
        int16_t turned[KARST_LANES_MAX], any = 0;
        KARST_KEEP_LOOP
        for (ptrdiff_t i = 0; i < KARST_LANES_MAX; i++) {
            turned[i] =
                (int16_t)((patch.density[0][start + i] ^ patch.density[1][start + i]) >> 15 |
                          (patch.painted[0][start + i] ^ patch.painted[1][start + i]));
            any = (int16_t)(any | turned[i]);
        }
        for (int32_t i = start; any && i < start + KARST_LANES_MAX; i++) {
            if (!turned[i - start])
                continue;
            const karst_box *box = &patch.box;
            int32_t row = i / box->size[0];
            karst_box point = {0,
                               {box->origin[0] + i % box->size[0],
                                box->origin[1] + row % box->size[1],
                                box->origin[2] + row / box->size[1]},
                               {1, 1, 1}};
            point = karst_box_overlap(point, core);
            int32_t was = patch.density[0][i] < 0 ? karst_patch_material(&patch, 0, i) : 0;
            int32_t is = patch.density[1][i] < 0 ? karst_patch_material(&patch, 1, i) : 0;
            bool counts = was != is && !karst_box_is_empty(&point);
            outcome->removed[was] += counts && was;
            outcome->added[is] += counts && is;
        }
    }
}

bool karst_patch_store(const karst_baking *on, const karst_patch *patch, const karst_box *core,
                       bool pending)
{
    const karst_brick_store *store = on->store;
    karst_isa isa = on->scratch->isa;
    karst_edit_brick *draft = karst_brick_take(on->scratch);
    uint32_t of_density = 1U << KARST_LOW | 1U << KARST_HIGH | (uint32_t)pending << KARST_ADD;
    bool has_changed = false;
    karst_brick_key key;
    for (int32_t i = 0; brick_at(core, i, &key); i++) {
        karst_box piece = karst_box_overlap(karst_box_of_brick(key), core);
        uint32_t planes = (differs_in(patch->density, &patch->box, &piece) ? of_density : 0) |
                          (uint32_t)differs_in(patch->painted, &patch->box, &piece)
                              << KARST_PAINTED;
        if (!planes || (store->wants && !store->wants(store->context, key)))
            continue;
        karst_brick_open(isa, draft, store->find(store->context, key), planes);
        write_piece(patch, &piece, pending, draft);
        store->put(store->context, key, karst_brick_finish(isa, draft, key));
        has_changed = true;
    }
    if (has_changed && on->counting && core->lod == 0)
        count_yield[isa](patch, core, on->outcome);
    return has_changed;
}

KARST_VECTORIZED(commit_planes,
                 (int16_t *restrict add, int16_t *restrict low, int16_t *restrict high),
                 (add, low, high))
{
    for (int32_t i = 0; i < KARST_EDIT_SAMPLES; i++) {
        int16_t change = (int16_t)(low[i] == high[i] ? add[i] : 0);
        add[i] = (int16_t)(add[i] - change);
        low[i] = karst_clamp16((int16_t)(low[i] + change), -LIMIT, LIMIT);
        high[i] = karst_clamp16((int16_t)(high[i] + change), -LIMIT, LIMIT);
    }
}

void karst_patch_commit(const karst_baking *on, const karst_box *box)
{
    const karst_brick_store *store = on->store;
    karst_isa isa = on->scratch->isa;
    karst_edit_brick *draft = karst_brick_take(on->scratch);
    karst_brick_key key;
    for (int32_t i = 0; brick_at(box, i, &key); i++) {
        if (store->wants && !store->wants(store->context, key))
            continue;
        const karst_edit_brick *before = store->find(store->context, key);
        if (!karst_brick_plane(before, KARST_ADD))
            continue;
        karst_brick_open(isa, draft, before, 1U << KARST_LOW | 1U << KARST_HIGH);
        commit_planes[isa](karst_draft_plane(draft, KARST_ADD), karst_draft_plane(draft, KARST_LOW),
                           karst_draft_plane(draft, KARST_HIGH));
        const karst_edit_brick *after = karst_brick_finish(isa, draft, key);
        if (karst_brick_sum(after) != karst_brick_sum(before))
            store->put(store->context, key, after);
    }
}
