#include "runtime/worlds/detach.h"

#include "base/process.h"
#include "base/regions.h"
#include "proto/access/limits.h"
#include "runtime/worlds/brick_pages.h"
#include "runtime/worlds/piece_shape.h"

enum {
    /* docs/editing.md states these limits of one edit. They keep its patch within its size. */
    PIECES_MAX = 128,
    VERTICES_MAX = 10000,
    FALLS = KARSTD_FREE_MARK
};

struct karstd_detaching {
    karstd_piece_search search; /* Once they are chosen, its pieces are only those that fall. */
    karstd_piece_shape shape;
    size_t stage, next, next_voxel;
    karstd_brick_set listed;
    karst_buffer keys; /* These bricks may change. `listed` has them too, but for those of props. */
};

static karstd_piece *pieces_of(const karstd_detaching *self, size_t *count)
{
    *count = self->search.pieces.size / sizeof(karstd_piece);
    return (void *)self->search.pieces.bytes;
}

/* ---- The stages, in their order. Each tells whether it is done. ---- */

static bool search(karstd_detaching *self, karst_buffer *patch)
{
    (void)patch;
    return karstd_piece_search_run(&self->search);
}

static int largest_first(const void *a, const void *b)
{
    const karstd_piece *first = a, *second = b;
    if (first->count != second->count)
        return first->count > second->count ? -1 : 1;
    return (first->first > second->first) - (first->first < second->first);
}

/* A piece that its maker could not have dug stays, and the strokes are not refused for it. */
static bool may_fall(karstd_detaching *self, const karstd_piece *piece)
{
    const karstd_slice *slice = self->search.map.slice;
    karst_region reach = karst_region_widened(piece->bounds, KARST_STROKE_REACH);
    karst_region around = karst_region_widened(piece->bounds, 1);
    karst_problem unused;
    if (karstd_slice_check_place(slice, &reach, &unused) != KARST_OK ||
        karst_limits_check_span(slice->restraints, &around, &unused) != KARST_OK)
        return false;
    const karstd_voxel *voxels = karstd_piece_voxels(&self->search, piece);
    for (size_t i = 0; i < piece->count; i++) {
        uint8_t material;
        karstd_voxel_marks(&self->search.map, 0, voxels[i], &material);
        if (slice->restraints->may_not_remove[material])
            return false;
    }
    return true;
}

static bool choose(karstd_detaching *self, karst_buffer *patch)
{
    size_t count, kept = 0, vertices = 0;
    karstd_piece *pieces = pieces_of(self, &count);
    karst_region changed = karst_no_region();
    if (count > 0)
        qsort(pieces, count, sizeof *pieces, largest_first);
    for (size_t i = 0; i < count && kept < PIECES_MAX; i++) {
        if (!pieces[i].is_cut_off || vertices + pieces[i].faces > VERTICES_MAX ||
            !may_fall(self, &pieces[i]))
            continue;
        const karstd_voxel *voxels = karstd_piece_voxels(&self->search, &pieces[i]);
        for (size_t each = 0; each < pieces[i].count; each++)
            *karstd_voxel_marks(&self->search.map, 0, voxels[each], NULL) |= FALLS;
        vertices += pieces[i].faces;
        changed = karst_regions_union(changed, &pieces[i].bounds);
        pieces[kept++] = pieces[i];
    }
    self->search.pieces.size = kept * sizeof *pieces;
    if (kept == 0)
        return true;
    changed = karst_region_widened(changed, 1);
    Karst__V1__Region box = karst_region_to_message(&changed);
    Karst__V1__Patch part = KARST__V1__PATCH__INIT;
    part.changed = &box;
    return karstd_patch_add(patch, self->search.map.slice, &part);
}

static bool describe(karstd_detaching *self, karst_buffer *patch)
{
    size_t count;
    const karstd_piece *pieces = pieces_of(self, &count);
    for (; self->next < count; self->next++) {
        if (!karstd_piece_describe(&self->shape, &self->search, &pieces[self->next], patch))
            return false;
    }
    return true;
}

/* Lists the bricks whose samples may depend on a point. */
static void list_bricks_around(karstd_detaching *self, int32_t lod, karstd_voxel point)
{
    karst_brick_key seen[8];
    for (int corner = 0; corner < 8; corner++) {
        karstd_voxel beside = point;
        for (int axis = 0; axis < 3; axis++)
            beside.at[axis] += corner >> axis & 1 ? KARST_REMOVAL_MARGIN : -KARST_REMOVAL_MARGIN;
        karst_brick_key key = seen[corner] = karstd_brick_at(lod, beside.at);
        if ((corner > 0 && memcmp(&seen[corner & (corner - 1)], &key, sizeof key) == 0) ||
            !karstd_brick_key_valid(key) || karstd_brick_set_has(&self->listed, key))
            continue;
        const karst_brick_key layers[2] = {key, {KARST_PROP_LAYER, key.x, key.y, key.z}};
        if (!karstd_brick_set_add_one(&self->listed, key) ||
            !karst_buffer_append(&self->keys, layers, lod == 0 ? sizeof layers : sizeof key))
            karstd_slice_lacks_memory(self->search.map.slice);
    }
}

/* A coarse LOD may have rock where LOD 0 has air, up to a cell from it. So each corner of a voxel's
 * coarse cell goes too, unless LOD 0 keeps rock there. */
static void mark_corners(karstd_detaching *self, int32_t lod, karstd_voxel voxel)
{
    karstd_voxel_map *map = &self->search.map;
    for (int corner = 0; corner < 8; corner++) {
        karstd_voxel coarse, fine;
        for (int axis = 0; axis < 3; axis++) {
            coarse.at[axis] = (voxel.at[axis] + (corner >> axis & 1) * ((1 << lod) - 1)) >> lod;
            fine.at[axis] = coarse.at[axis] * (1 << lod);
        }
        uint8_t material, fine_material;
        uint8_t *marks = karstd_voxel_marks(map, lod, coarse, &material);
        const karst_material *known = karst_plan_material(map->slice->plan, material);
        if (*marks & FALLS || !known || known->indestructible ||
            (!(*karstd_voxel_marks(map, 0, fine, &fine_material) & FALLS) && fine_material))
            continue;
        *marks |= FALLS;
        list_bricks_around(self, lod, coarse);
    }
}

/* Where cells are longer than the piece, it can show only at a lattice point that it holds. */
static void mark_lods(karstd_detaching *self, const karstd_piece *piece, karstd_voxel voxel)
{
    int64_t span = 0;
    for (int axis = 0; axis < 3; axis++)
        span = karst_greater(span, piece->bounds.high[axis] - piece->bounds.low[axis] + 1);
    list_bricks_around(self, 0, voxel);
    for (int32_t lod = 1; lod <= KARST_LOD_MAX; lod++) {
        if (1 << lod <= span || ((voxel.at[0] | voxel.at[1] | voxel.at[2]) & ((1 << lod) - 1)) == 0)
            mark_corners(self, lod, voxel);
    }
    self->search.map.work += 8;
}

static bool mark(karstd_detaching *self, karst_buffer *patch)
{
    (void)patch;
    size_t count;
    const karstd_piece *pieces = pieces_of(self, &count);
    for (; self->next < count; self->next++, self->next_voxel = 0) {
        const karstd_piece *piece = &pieces[self->next];
        for (; self->next_voxel < piece->count; self->next_voxel++) {
            if (!karstd_voxel_map_goes_on(&self->search.map))
                return false;
            mark_lods(self, piece, karstd_piece_voxels(&self->search, piece)[self->next_voxel]);
        }
    }
    return true;
}

/* Fills in which points fall, in and around a brick. */
static void gather(const karstd_voxel_map *map, karst_brick_key key, uint8_t *removed)
{
    enum {
        SIDE = KARST_REMOVAL_SIDE
    };
    const karstd_map_brick *around[27];
    for (int32_t i = 0; i < 27; i++)
        around[i] = karstd_voxel_map_find(
            map, (karst_brick_key){karstd_lattice_lod(key.lod), key.x + i % 3 - 1,
                                   key.y + i / 3 % 3 - 1, key.z + i / 9 - 1});
    for (int32_t i = 0; i < SIDE * SIDE * SIDE; i++) {
        int32_t x = i % SIDE + 16 - KARST_REMOVAL_MARGIN;
        int32_t y = i / SIDE % SIDE + 16 - KARST_REMOVAL_MARGIN;
        int32_t z = i / SIDE / SIDE + 16 - KARST_REMOVAL_MARGIN;
        const karstd_map_brick *brick = around[x / 16 + y / 16 * 3 + z / 16 * 9];
        removed[i] = brick && brick->marks[x % 16 + y % 16 * 16 + z % 16 * 256] & FALLS;
    }
}

static bool remove_rock(karstd_detaching *self, karst_buffer *patch)
{
    karstd_slice *slice = self->search.map.slice;
    const karst_brick_store store = karstd_slice_store(slice);
    const karst_brick_key *keys = (const void *)self->keys.bytes;
    size_t count = self->keys.size / sizeof *keys;
    void *memory = karstd_must(malloc(karst_brick_size_max()));
    for (; self->next < count && karstd_slice_goes_on(slice); self->next++) {
        karst_brick_key key = keys[self->next];
        uint8_t removed[KARST_REMOVAL_SIDE * KARST_REMOVAL_SIDE * KARST_REMOVAL_SIDE];
        const karst_edit_brick *after = NULL;
        gather(&self->search.map, key, removed);
        if (karstd_slice_check(slice, karst_brick_without(slice->plan, slice->scratch, &store, key,
                                                          removed, memory, &after)))
            karstd_patch_add_brick(patch, slice, key, store.find(slice, key), after);
    }
    free(memory);
    return self->next == count;
}

bool karstd_detaching_run(karstd_detaching *self, karstd_slice *slice, karst_buffer *patch)
{
    static bool (*const STAGES[])(karstd_detaching *, karst_buffer *) = {search, choose, describe,
                                                                         mark, remove_rock};
    self->search.map.slice = slice;
    for (; self->stage < sizeof STAGES / sizeof *STAGES; self->stage++, self->next = 0) {
        if (!STAGES[self->stage](self, patch) || slice->cursor->status != KARST_OK)
            return false;
    }
    return true;
}

karstd_detaching *karstd_detaching_new(void)
{
    karstd_detaching *self = karstd_alloc(sizeof *self);
    karstd_voxel_map_init(&self->search.map);
    karstd_brick_set_init(&self->listed);
    return self;
}

void karstd_detaching_free(karstd_detaching *self)
{
    if (!self)
        return;
    karstd_piece_search_free(&self->search);
    karstd_piece_shape_free(&self->shape);
    karstd_brick_set_free(&self->listed);
    karst_buffer_free(&self->keys);
    free(self);
}

size_t karstd_detaching_bytes(const karstd_detaching *self)
{
    return self ? karstd_piece_search_bytes(&self->search) : 0;
}
