#include "core/diff/overlay.h"

static int32_t count_of(const karst_overlay *overlay)
{
    return overlay->count[0] * overlay->count[1] * overlay->count[2];
}

static karst_brick_key key_of(const karst_overlay *overlay, int32_t index)
{
    const int32_t *first = overlay->first, *count = overlay->count;
    return (karst_brick_key){overlay->box.lod, first[0] + index % count[0],
                             first[1] + index / count[0] % count[1],
                             first[2] + index / count[0] / count[1]};
}

void karst_overlay_find(karst_overlay *overlay, const karst_brick_store *diff, const karst_box *box)
{
    overlay->planes = 0;
    if (!diff)
        return;
    overlay->box = *box;
    for (int axis = 0; axis < 3; axis++) {
        overlay->first[axis] = karst_brick_of(box->origin[axis]);
        overlay->count[axis] =
            karst_brick_of(box->origin[axis] + box->size[axis] - 1) - overlay->first[axis] + 1;
    }
    for (int32_t i = 0; i < count_of(overlay); i++) {
        overlay->bricks[i] = diff->find(diff->context, key_of(overlay, i));
        overlay->planes |= overlay->bricks[i] ? overlay->bricks[i]->planes : 0;
    }
}

karst_interval karst_overlay_bound(const karst_overlay *overlay, karst_interval generated)
{
    karst_interval all = {INT32_MAX, INT32_MIN};
    for (int32_t i = 0; overlay->planes && i < count_of(overlay); i++) {
        const karst_edit_brick *brick = overlay->bricks[i];
        karst_interval own = generated;
        if (brick)
            own = (karst_interval){karst_clamp(own.low + brick->least[KARST_ADD],
                                               brick->least[KARST_LOW], brick->least[KARST_HIGH]),
                                   karst_clamp(own.high + brick->most[KARST_ADD],
                                               brick->most[KARST_LOW], brick->most[KARST_HIGH])};
        all = karst_interval_hull(all, own);
    }
    return overlay->planes ? all : generated;
}

/* A plane that a brick lacks is read from one row of defaults, with a step of 0. */
typedef struct brick_rows {
    const int16_t *at[KARST_PAINTED];
    int32_t step[KARST_PAINTED];
    int32_t first[3], end[3]; /* They bound the brick's samples that lie in the box. */
    int32_t start;            /* The brick's first sample would be at this index of the box. */
} brick_rows;

/* It changes the samples from `first` to `end` of a brick's row, and writes the others back. */
KARST_INLINE void lay_row(const brick_rows *rows, int32_t row, int16_t *restrict samples)
{
    const int16_t *restrict add = rows->at[KARST_ADD] + (ptrdiff_t)row * rows->step[KARST_ADD];
    const int16_t *restrict low = rows->at[KARST_LOW] + (ptrdiff_t)row * rows->step[KARST_LOW];
    const int16_t *restrict high = rows->at[KARST_HIGH] + (ptrdiff_t)row * rows->step[KARST_HIGH];
    int16_t first = (int16_t)rows->first[0], end = (int16_t)rows->end[0];
    KARST_KEEP_LOOP
    for (int16_t x = 0; x < (int16_t)KARST_EDIT_SIDE; x++) {
        int16_t edited = karst_clamp16((int16_t)(samples[x] + add[x]), low[x], high[x]);
        samples[x] = (int16_t)(((x >= first) & (x < end)) ? edited : samples[x]);
    }
}

KARST_VECTORIZED(lay_brick, (const brick_rows *shared, const karst_box *box, int16_t *density),
                 (shared, box, density))
{
    const brick_rows rows = *shared;
    int32_t width = box->size[0], depth = box->size[1];
    for (int32_t z = rows.first[2]; z < rows.end[2]; z++)
        for (int32_t y = rows.first[1]; y < rows.end[1]; y++)
            lay_row(&rows, z * KARST_EDIT_SIDE + y,
                    density + (rows.start + (z * depth + y) * width));
}

void karst_overlay_density(karst_isa isa, const karst_overlay *overlay, int16_t *density)
{
    const karst_box *box = &overlay->box;
    int16_t defaults[KARST_PAINTED][KARST_EDIT_SIDE];
    for (int i = 0; i < KARST_PAINTED * KARST_EDIT_SIDE; i++)
        defaults[i / KARST_EDIT_SIDE][i % KARST_EDIT_SIDE] =
            karst_plane_default(i / KARST_EDIT_SIDE);
    for (int32_t i = 0; i < count_of(overlay); i++) {
        if (!overlay->bricks[i])
            continue;
        brick_rows rows = {.start = 0};
        for (int plane = 0; plane < KARST_PAINTED; plane++) {
            const int16_t *own = karst_brick_plane(overlay->bricks[i], plane);
            rows.at[plane] = own ? own : defaults[plane];
            rows.step[plane] = own ? KARST_EDIT_SIDE : 0;
        }
        karst_brick_key key = key_of(overlay, i);
        for (int axis = 2; axis >= 0; axis--) {
            int32_t shift =
                karst_brick_start((const int32_t[]){key.x, key.y, key.z}[axis]) - box->origin[axis];
            rows.first[axis] = karst_max(-shift, 0);
            rows.end[axis] = karst_min(box->size[axis] - shift, KARST_EDIT_SIDE);
            rows.start = rows.start * box->size[axis] + shift;
        }
        lay_brick[isa](&rows, box, density);
    }
}

void karst_overlay_materials(const karst_overlay *overlay, const uint16_t *offsets, int32_t count,
                             uint8_t *materials)
{
    const karst_box *box = &overlay->box;
    for (int32_t i = 0; overlay->planes >> KARST_PAINTED & 1 && i < count; i++) {
        int32_t row = offsets[i] / box->size[0];
        int32_t at[3] = {offsets[i] % box->size[0], row % box->size[1], row / box->size[1]},
                index = 0;
        for (int axis = 2; axis >= 0; axis--) {
            at[axis] += box->origin[axis];
            index = index * overlay->count[axis] + karst_brick_of(at[axis]) - overlay->first[axis];
        }
        int32_t painted = karst_edit_value(overlay->bricks[index], KARST_PAINTED,
                                           karst_edit_index(at[0], at[1], at[2]));
        materials[i] = painted ? (uint8_t)painted : materials[i];
    }
}
