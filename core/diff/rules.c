#include "core/diff/rules.h"

#include "core/brushes/stroke.h"
#include "core/field/field.h"

karst_bedding karst_bedding_take(const karst_plan *plan, karst_scratch *scratch, karst_box box)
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
    return (karst_bedding){box, density, materials};
}

bool karst_find_protected(const karst_plan *plan, const karst_stroke *stroke, bool spared[256])
{
    const karst_brush *brush = karst_brush_of(stroke->op);
    bool filtered = karst_stroke_has_filter(stroke);
    bool any = filtered;
    memset(spared, 0, 256 * sizeof *spared);
    spared[0] = filtered && brush->filters_air;
    for (uint32_t id = 1; id < (uint32_t)plan->palette->end; id++) {
        spared[id] = (filtered && !karst_stroke_affects(stroke, id)) ||
                     (!brush->undoes_edits && plan->palette->at[id].indestructible);
        any |= spared[id];
    }
    return any;
}

static int32_t offset_in(const karst_box *box, int32_t stride, const int32_t at[3])
{
    return (at[2] - box->origin[2]) * stride + (at[1] - box->origin[1]) * box->size[0] + at[0] -
           box->origin[0];
}

/* A sample's material as edited, or 0 for air. */
KARST_INLINE int32_t material_of(const karst_bedding *bedding, int32_t offset,
                                 const karst_edit_brick *brick, int32_t index)
{
    if (karst_edited_density(brick, index, bedding->density[offset]) >= 0)
        return 0;
    int32_t coat = karst_edit_value(brick, KARST_COAT, index);
    return coat ? coat : bedding->materials[offset];
}

/* Across the brick's border it is the generated ground that counts. */
static bool is_beside_protected(const karst_bedding *bedding, int32_t offset,
                                const karst_edit_brick *brick, int32_t index,
                                const bool spared[256])
{
    int32_t step = 1;
    for (int axis = 0; axis < 3; step *= bedding->box.size[axis++]) {
        for (int32_t way = -1; way <= 1; way += 2) {
            int32_t along = (index >> 4 * axis & 15) + way;
            bool within = along >= 0 && along < KARST_EDIT_SIDE;
            if (spared[material_of(bedding, offset + way * step, within ? brick : NULL,
                                   index + way * (1 << 4 * axis))])
                return true;
        }
    }
    return false;
}

/* The first sample of one of a piece's rows. */
static void row_start(const karst_box *piece, int32_t row, int32_t at[3])
{
    at[0] = piece->origin[0];
    at[1] = piece->origin[1] + row % piece->size[1];
    at[2] = piece->origin[2] + row / piece->size[1];
}

void karst_protect(const karst_bedding *bedding, const karst_edit_brick *brick,
                   const karst_box *piece, const bool spared[256], bool shield,
                   const karst_grid *depths)
{
    for (int32_t row = 0, at[3]; row < piece->size[1] * piece->size[2]; row++) {
        row_start(piece, row, at);
        int16_t *depth = depths->samples + offset_in(&depths->box, depths->stride, at);
        int32_t offset = offset_in(&bedding->box, bedding->box.size[0] * bedding->box.size[1], at);
        int32_t index = karst_edit_index(at[0], at[1], at[2]);
        for (int32_t x = 0; x < piece->size[0]; x++) {
            if (depth[x] == -KARST_BRICK_LIMIT)
                continue;
            int32_t material = material_of(bedding, offset + x, brick, index + x);
            if (spared[material] ||
                (shield && !material &&
                 is_beside_protected(bedding, offset + x, brick, index + x, spared)))
                depth[x] = -KARST_BRICK_LIMIT;
        }
    }
}

void karst_count_yield(const karst_bedding *bedding, const karst_edit_brick *before,
                       const karst_edit_brick *after, const karst_box *piece,
                       karst_outcome *outcome)
{
    for (int32_t row = 0, at[3]; row < piece->size[1] * piece->size[2]; row++) {
        row_start(piece, row, at);
        int32_t offset = offset_in(&bedding->box, bedding->box.size[0] * bedding->box.size[1], at);
        int32_t index = karst_edit_index(at[0], at[1], at[2]);
        for (int32_t x = 0; x < piece->size[0]; x++) {
            int32_t was = material_of(bedding, offset + x, before, index + x);
            int32_t is = material_of(bedding, offset + x, after, index + x);
            outcome->removed[was] += was != is && was;
            outcome->added[is] += was != is && is;
        }
    }
}
