#include "core/diff/ground.h"

#include "core/diff/overlay.h"
#include "core/field/field.h"

void karst_protection_find(karst_protection *protection, const karst_plan *plan,
                           const karst_stroke2 *stroke)
{
    const karst_brush *brush = karst_brush_of(stroke->op);
    bool filtered = karst_stroke_has_filter(stroke);
    *protection = (karst_protection){filtered, false, {filtered && brush->filters_air}};
    for (uint32_t id = 1; id < (uint32_t)plan->palette->end; id++) {
        protection->materials[id] = (filtered && !karst_stroke_affects(stroke, id)) ||
                                    (!brush->undoes_edits && plan->palette->at[id].indestructible);
        protection->any |= protection->materials[id];
    }
    protection->shields = protection->any && brush->removes_rock && brush->removes_rock(stroke);
}

static int32_t offset_in(const karst_box *box, int32_t stride, int32_t x, int32_t y, int32_t z)
{
    return (z - box->origin[2]) * stride + (y - box->origin[1]) * box->size[0] + x - box->origin[0];
}

static int32_t offset_in_ground(const karst_ground *ground, int32_t x, int32_t y, int32_t z)
{
    return offset_in(&ground->box, ground->box.size[0] * ground->box.size[1], x, y, z);
}

/* ---- Which points are wanted ---- */

/* It gives the bits of a row that lie within a box. */
static uint32_t bits_within(const karst_box *box, int32_t first_x)
{
    return (uint32_t)(((UINT64_C(1) << box->size[0]) - 1) << (box->origin[0] - first_x));
}

KARST_VECTORIZED(find_wanted,
                 (const karst_grid *depths, const karst_box *over, int16_t least,
                  uint32_t *restrict wanted),
                 (depths, over, least, wanted))
{
    int32_t first_x = depths->box.origin[0], width = depths->box.size[0];
    uint32_t within = bits_within(over, first_x);
    uint16_t bit[KARST_EDIT_SIDE];
    for (int32_t x = 0; x < KARST_EDIT_SIDE; x++)
        bit[x] = (uint16_t)(1 << x);
    for (int32_t z = 0; z < over->size[2]; z++) {
        const int16_t *restrict row =
            depths->samples +
            offset_in(&depths->box, depths->stride, first_x, over->origin[1], over->origin[2] + z);
        for (int32_t y = 0; y < over->size[1]; y++) {
            uint32_t bits = 0;
            for (int32_t start = 0; start < width; start += KARST_EDIT_SIDE) {
                uint16_t own = 0;
                KARST_KEEP_LOOP
                for (int32_t x = 0; x < KARST_EDIT_SIDE; x++)
                    own |= (uint16_t)(-(row[x] >= least) & bit[x]);
                bits |= (uint32_t)own << start;
                row += KARST_EDIT_SIDE;
            }
            *wanted++ = bits & within;
        }
    }
}

/* Rows outside of `over` have no wanted point. */
static uint64_t wanted_in_row(const karst_ground *ground, int32_t y, int32_t z)
{
    const karst_box *over = &ground->over;
    y -= over->origin[1];
    z -= over->origin[2];
    return y >= 0 && y < over->size[1] && z >= 0 && z < over->size[2]
               ? ground->wanted[z * over->size[1] + y]
               : 0;
}

/* It gives the box around the wanted points, which is empty if there are none. */
static karst_box wanted_box(const karst_ground *ground)
{
    const karst_box *over = &ground->over;
    uint32_t used[3] = {0};
    for (int32_t z = 0; z < over->size[2]; z++) {
        for (int32_t y = 0; y < over->size[1]; y++) {
            uint32_t bits = ground->wanted[z * over->size[1] + y];
            used[0] |= bits;
            used[1] |= (uint32_t)(bits != 0) << y;
            used[2] |= (uint32_t)(bits != 0) << z;
        }
    }
    karst_box box = {over->lod, {ground->first_x, over->origin[1], over->origin[2]}};
    for (int axis = 0; axis < 3 && used[0]; axis++) {
        int32_t first = karst_lowest_bit(used[axis]);
        box.origin[axis] += first;
        for (uint32_t rest = used[axis] >> first; rest; rest >>= 1)
            box.size[axis]++;
    }
    return box;
}

/* ---- Sampling ---- */

/* It lists the offsets in the ground's box that need a material, and returns how many there are. */
static int32_t list_offsets(const karst_ground *ground, bool with_neighbours, uint16_t *offsets)
{
    const karst_box *box = &ground->box;
    int32_t count = 0;
    for (int32_t z = box->origin[2] + 1; z < box->origin[2] + box->size[2] - 1; z++) {
        for (int32_t y = box->origin[1]; y < box->origin[1] + box->size[1]; y++) {
            /* The bits start one point early, to leave room for a neighbour. */
            uint64_t bits = wanted_in_row(ground, y, z) << 1;
            if (with_neighbours)
                bits |= bits << 1 | bits >> 1 |
                        (wanted_in_row(ground, y - 1, z) | wanted_in_row(ground, y + 1, z) |
                         wanted_in_row(ground, y, z - 1) | wanted_in_row(ground, y, z + 1))
                            << 1;
            int32_t start = offset_in_ground(ground, ground->first_x - 1, y, z);
            for (; bits; bits &= bits - 1)
                offsets[count++] = (uint16_t)(start + karst_lowest_bit(bits));
        }
    }
    return count;
}

karst_ground karst_ground_sample(const karst_plan *plan, karst_scratch *scratch,
                                 const karst_grid *depths, const karst_box *over,
                                 int16_t least_depth, bool with_neighbours)
{
    uint32_t *wanted = KARST_TAKE(scratch, uint32_t, over->size[1] * over->size[2]);
    find_wanted[scratch->isa](depths, over, least_depth, wanted);
    karst_ground ground = {*over, depths->box.origin[0], wanted};
    ground.box = wanted_box(&ground);
    if (karst_box_is_empty(&ground.box))
        return ground;
    int32_t volume = 1;
    for (int axis = 0; axis < 3; axis++) {
        int32_t apron = with_neighbours + (axis == 2); /* Painting takes a slice more. */
        ground.box.origin[axis] -= apron;
        ground.box.size[axis] += 2 * apron;
        volume *= ground.box.size[axis];
    }
    int16_t *density = KARST_TAKE(scratch, int16_t, volume);
    uint8_t *materials = KARST_TAKE(scratch, uint8_t, volume);
    size_t mark = scratch->used;
    karst_sampled *sampled = KARST_TAKE(scratch, karst_sampled, 1);
    uint16_t *offsets = KARST_TAKE(scratch, uint16_t, volume);
    uint8_t *painted = KARST_TAKE(scratch, uint8_t, volume);
    karst_plan unedited = karst_plan_with(plan, NULL);
    karst_field_sample(&unedited, scratch, &ground.box, density, sampled);
    int32_t count = list_offsets(&ground, with_neighbours, offsets);
    karst_field_paint(sampled, offsets, count, painted);
    for (int32_t i = 0; i < count; i++)
        materials[offsets[i]] = painted[i];
    scratch->used = mark;
    ground.density = density;
    ground.materials = materials;
    return ground;
}

/* ---- Protected materials and yields ---- */

/* It gives a sample's material as edited, or 0 for air. */
KARST_INLINE int32_t material_of(const karst_ground *ground, int32_t offset,
                                 const karst_edit_brick *brick, int32_t index)
{
    if (karst_edited_density(brick, index, ground->density[offset]) >= 0)
        return 0;
    int32_t painted = karst_edit_value(brick, KARST_PAINTED, index);
    return painted ? painted : ground->materials[offset];
}

/* Across the brick's border it is the generated ground that counts. */
static bool is_beside_protected(const karst_ground *ground, int32_t offset,
                                const karst_edit_brick *brick, int32_t index,
                                const karst_protection *protection)
{
    int32_t step = 1;
    for (int axis = 0; axis < 3; step *= ground->box.size[axis++]) {
        for (int32_t side = -1; side <= 1; side += 2) {
            int32_t along = (index >> 4 * axis & 15) + side;
            bool within = along >= 0 && along < KARST_EDIT_SIDE;
            if (protection
                    ->materials[material_of(ground, offset + side * step, within ? brick : NULL,
                                            index + side * (1 << 4 * axis))])
                return true;
        }
    }
    return false;
}

/* This steps through the wanted points of a piece. */
typedef struct point_walk {
    const karst_ground *ground;
    const karst_box *piece;
    int32_t x, y, z;
    uint64_t rest; /* These are the bits that are left of the row. */
} point_walk;

static point_walk walk_through(const karst_ground *ground, const karst_box *piece)
{
    return (point_walk){ground, piece, 0, piece->origin[1] - 1, piece->origin[2]};
}

KARST_INLINE bool next_point(point_walk *at)
{
    const karst_box *piece = at->piece;
    while (!at->rest) {
        if (++at->y == piece->origin[1] + piece->size[1]) {
            at->y = piece->origin[1];
            if (++at->z == piece->origin[2] + piece->size[2])
                return false;
        }
        at->rest =
            wanted_in_row(at->ground, at->y, at->z) & bits_within(piece, at->ground->first_x);
    }
    at->x = at->ground->first_x + karst_lowest_bit(at->rest);
    at->rest &= at->rest - 1;
    return true;
}

void karst_ground_protect(const karst_ground *ground, const karst_protection *protection,
                          const karst_edit_brick *brick, const karst_box *piece,
                          const karst_grid *depths)
{
    for (point_walk at = walk_through(ground, piece); next_point(&at);) {
        int32_t offset = offset_in_ground(ground, at.x, at.y, at.z),
                index = karst_edit_index(at.x, at.y, at.z);
        int32_t material = material_of(ground, offset, brick, index);
        if (protection->materials[material] ||
            (protection->shields && !material &&
             is_beside_protected(ground, offset, brick, index, protection)))
            depths->samples[offset_in(&depths->box, depths->stride, at.x, at.y, at.z)] =
                -KARST_BRICK_LIMIT;
    }
}

void karst_ground_join(const karst_ground *ground, const karst_placed_stroke *placed,
                       const karst_edit_brick *brick, const karst_box *piece,
                       const karst_grid *depths)
{
    int16_t least = placed->least_inside;
    for (point_walk at = walk_through(ground, piece); next_point(&at);) {
        int16_t *depth =
            depths->samples + offset_in(&depths->box, depths->stride, at.x, at.y, at.z);
        int32_t density =
            karst_edited_density(brick, karst_edit_index(at.x, at.y, at.z),
                                 ground->density[offset_in_ground(ground, at.x, at.y, at.z)]);
        if (*depth > -least && karst_abs(density) < least &&
            (density < 0) == (placed->stroke->op == KARST_FILL))
            *depth = least;
    }
}

void karst_ground_keep_materials(const karst_ground *ground, const karst_edit_brick *before,
                                 const karst_box *piece, karst_edit_brick *draft)
{
    int16_t *painted = karst_draft_plane(draft, KARST_PAINTED);
    for (point_walk at = walk_through(ground, piece); next_point(&at);) {
        int32_t index = karst_edit_index(at.x, at.y, at.z);
        if (material_of(ground, offset_in_ground(ground, at.x, at.y, at.z), before, index))
            painted[index] = (int16_t)karst_edit_value(before, KARST_PAINTED, index);
    }
}

void karst_ground_count(const karst_ground *ground, const karst_edit_brick *before,
                        const karst_edit_brick *after, const karst_box *piece,
                        karst_outcome *outcome)
{
    for (point_walk at = walk_through(ground, piece); next_point(&at);) {
        int32_t offset = offset_in_ground(ground, at.x, at.y, at.z),
                index = karst_edit_index(at.x, at.y, at.z);
        int32_t was = material_of(ground, offset, before, index);
        int32_t is = material_of(ground, offset, after, index);
        outcome->removed[was] += was != is && was;
        outcome->added[is] += was != is && is;
    }
}
