/* This file lets the tiles of one vertical stack share their columns of ground. */
#include <string.h>

#include "core/ops/ground.h"

enum {
    /* A box's columns with their apron come to no more than this, in whole vectors. */
    KEPT_POINTS = (KARST_BOX_MAX + 2) * (KARST_BOX_MAX + 2) + KARST_LANES_MAX
};

struct karst_kept_columns {
    uint64_t stack;
    const karst_landscape *ground;
    karst_box box;
    karst_ground_columns columns; /* They point into the arrays below. */
    int32_t numbers[7][KEPT_POINTS];
    uint8_t bytes[2][KEPT_POINTS];
};
_Static_assert(sizeof(struct karst_kept_columns) <= KARST_KEPT_COLUMNS_SIZE, "they must fit");

static bool has_kept(const karst_scratch *scratch, const karst_landscape *ground,
                     const karst_box *box)
{
    const struct karst_kept_columns *kept = scratch->kept;
    bool is_same = kept->stack == scratch->stack && kept->ground == ground;
    for (int axis = 0; axis < 2; axis++)
        is_same = is_same && kept->box.origin[axis] == box->origin[axis] &&
                  kept->box.size[axis] == box->size[axis];
    return is_same && kept->box.lod == box->lod;
}

static void *keep_array(void *to, const void *from, size_t size)
{
    return from ? memcpy(to, from, size) : NULL;
}

static void keep_columns(struct karst_kept_columns *kept, const karst_ground_columns *from)
{
    karst_ground_columns *to = &kept->columns;
    size_t count = (size_t)from->warped.count, size = count * sizeof(int32_t);
    to->warped.count = from->warped.count;
    for (int axis = 0; axis < 2; axis++) {
        to->warped.voxel[axis] = keep_array(kept->numbers[axis], from->warped.voxel[axis], size);
        to->warped.fraction[axis] =
            keep_array(kept->numbers[2 + axis], from->warped.fraction[axis], size);
    }
    to->height = keep_array(kept->numbers[4], from->height, size);
    to->detail = keep_array(kept->numbers[5], from->detail, size);
    to->river = keep_array(kept->numbers[6], from->river, size);
    to->biome = keep_array(kept->bytes[0], from->biome, count);
    to->spline_material = keep_array(kept->bytes[1], from->spline_material, count);
}

karst_ground_columns karst_ground_of_box(const karst_landscape *ground, karst_scratch *scratch,
                                         const karst_box *box, const karst_points *points)
{
    struct karst_kept_columns *kept = scratch->kept;
    if (scratch->stack && has_kept(scratch, ground, box))
        return kept->columns;
    karst_ground_columns columns = karst_ground_at(ground, scratch, box->lod, points);
    /* An expression that was stopped, or ran out of room, has given zeros. */
    if (scratch->stack && !scratch->exhausted) {
        kept->stack = scratch->stack;
        kept->ground = ground;
        kept->box = *box;
        keep_columns(kept, &columns);
    }
    return columns;
}
