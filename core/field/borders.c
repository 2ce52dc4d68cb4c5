#include "core/field/borders.h"

#include "core/field/settings.h"
#include "core/math/heights.h"

enum {
    /* Air counts as no deeper than this, and so is gone when this much has been taken from it. */
    OPEN = 6 * KARST_UNIT
};

/* A sample is `over` the border by its column's part plus `z_sign` times its height above `base`.
 */
typedef struct closing {
    /* OPEN is taken over this length, which is in 1/256 voxel and at least 8 voxels. */
    int32_t length;
    int32_t z_sign;
    int64_t base;
} closing;

KARST_INLINE int32_t close_sample(int32_t density, int32_t over, int32_t length, int32_t rate)
{
    int32_t taken = karst_scale(karst_min(over, 2 * length), rate);
    return over > 0 ? karst_max(karst_min(density, OPEN - 1) - taken, -KARST_FAR) : density;
}

static int32_t rate_of(const closing *how)
{
    return OPEN * KARST_Q15 / how->length + 1;
}

KARST_VECTORIZED(close_samples,
                 (const karst_grid *grid, const closing *how, const int32_t *restrict columns),
                 (grid, how, columns))
{
    int32_t rate = rate_of(how);
    int32_t length = how->length;
    int32_t count = grid->stride;
    for (int32_t z = 0; z < grid->box.size[2]; z++) {
        int16_t *restrict slice = karst_grid_slice(grid, z);
        int32_t height = how->z_sign * karst_height_of_slice(&grid->box, z, how->base);
        for (int32_t i = 0; i < count; i++)
            slice[i] = (int16_t)close_sample(slice[i], height + columns[i], length, rate);
    }
}

static void close_bound(karst_canvas *canvas, const closing *how, karst_interval over)
{
    canvas->bound.low = close_sample(canvas->bound.low, over.high, how->length, rate_of(how));
    canvas->bound.high = close_sample(canvas->bound.high, over.low, how->length, rate_of(how));
}

static int32_t finger_limit(const karst_border *border)
{
    return border->depth * KARST_UNIT - border->closing;
}

int32_t karst_border_lift(const karst_border *border, int32_t lod, int32_t x, int32_t y)
{
    int32_t lift =
        karst_noise2_at(&border->fingers, lod, (int64_t)x * KARST_UNIT, (int64_t)y * KARST_UNIT);
    return karst_clamp(lift, -finger_limit(border), finger_limit(border));
}

/* `outward` is 1 at the strate's top and -1 at its bottom. */
static void close_boundary(karst_canvas *canvas, const karst_border *border, int32_t level,
                           int32_t outward)
{
    const karst_box *box = &canvas->box;
    closing how = {border->closing, outward, (int64_t)level * KARST_UNIT};
    int32_t limit = finger_limit(border);
    int32_t ends[2] = {outward * karst_height_of_slice(box, 0, how.base),
                       outward * karst_height_of_slice(box, box->size[2] - 1, how.base)};
    karst_interval over = {karst_min(ends[0], ends[1]) - limit,
                           karst_max(ends[0], ends[1]) + limit};
    if (border->depth == 0 || over.high <= 0)
        return;
    if (!canvas->grid) {
        close_bound(canvas, &how, over);
        return;
    }
    karst_points points = karst_points_of_box(canvas->scratch, box, 0);
    int32_t *columns = karst_noise2(canvas->scratch, &border->fingers, box->lod, &points);
    for (int32_t i = 0; i < points.count; i++)
        columns[i] = -outward * karst_clamp(columns[i], -limit, limit);
    close_samples[canvas->scratch->isa](canvas->grid, &how, columns);
}

/* It gives how far past the start of the rim a column lies. */
static int32_t over_rim(int32_t radius, int32_t x, int32_t y)
{
    enum {
        FURTHEST = 1 << 22
    };
    karst_point delta = {(int64_t)karst_clamp(x, -FURTHEST, FURTHEST) * KARST_UNIT,
                         (int64_t)karst_clamp(y, -FURTHEST, FURTHEST) * KARST_UNIT, 0};
    return karst_narrow(karst_length(delta) - (int64_t)(radius - KARST_RIM) * KARST_UNIT, 1 << 20);
}

static void close_rim(karst_canvas *canvas, int32_t radius)
{
    const closing how = {.length = KARST_RIM * KARST_UNIT};
    karst_interval x = karst_box_span(&canvas->box, 0);
    karst_interval y = karst_box_span(&canvas->box, 1);
    karst_interval over = {
        over_rim(radius, karst_clamp(0, x.low, x.high), karst_clamp(0, y.low, y.high)),
        over_rim(radius, karst_max(-x.low, x.high), karst_max(-y.low, y.high))};
    if (over.high <= 0)
        return;
    if (!canvas->grid) {
        close_bound(canvas, &how, over);
        return;
    }
    karst_points points = karst_points_of_box(canvas->scratch, &canvas->box, 0);
    int32_t *columns = KARST_TAKE(canvas->scratch, int32_t, points.count);
    for (int32_t i = 0; i < points.count; i++)
        columns[i] = over_rim(radius, points.voxel[0][i], points.voxel[1][i]);
    close_samples[canvas->scratch->isa](canvas->grid, &how, columns);
}

void karst_close_borders(const karst_plan *plan, karst_canvas *canvas)
{
    const karst_strate *strate = canvas->strate;
    size_t mark = canvas->scratch->used;
    close_boundary(canvas, &strate->above, strate->info.top, 1);
    close_boundary(canvas, &strate->below, strate->info.bottom, -1);
    if (plan->radius)
        close_rim(canvas, plan->radius);
    canvas->scratch->used = mark;
}
