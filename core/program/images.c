/* This step reads an image. Above LOD 0 it reads the level whose pixels are nearest to a cell. */
#include "core/asset/asset.h"
#include "core/asset/image.h"
#include "core/program/patch.h"

enum {
    IMAGE_FILE = 2,
    IMAGE_SIZE,
    IMAGE_BEYOND,
    IMAGE_BLUR
};

enum {
    BEYOND_EDGE,
    BEYOND_ZERO,
    BEYOND_REPEAT
};

enum {
    /* Places lose this many bits, so that they can be multiplied by a side. */
    IMAGE_PLACE_SHIFT = 2,
    /* A span that touches up to this many patches is bounded by them, and not by pixels. */
    BOUNDED_PATCHES_MAX = 16
};

static const char *const beyond_names[] = {"edge", "zero", "repeat"};

static const karst_param image_params[] = {
    KARST_OPERAND("x"),
    KARST_OPERAND("y"),
    KARST_ASSET_PARAM("file", KARST_ASSET_IMAGE, NULL),
    {"size", KARST_PARAM_LENGTH, KARST_LENGTH(1), KARST_LENGTH(8000000), KARST_LENGTH(1024)},
    {"beyond", KARST_PARAM_CHOICE, BEYOND_EDGE, BEYOND_REPEAT, BEYOND_EDGE, NULL, beyond_names, 1},
    {"blur", KARST_PARAM_COUNT, 0, KARST_IMAGE_LEVELS_MAX - 1, 0, .omitted_at_default = 1},
};

typedef struct image_state {
    karst_image image;
    int64_t size; /* It is the width, in 1/256 voxel. */
    int32_t beyond;
    int32_t blur; /* It reads no finer level than this. */
} image_state;

/* Without an asset, the step reads one black pixel. */
static void take_image(void *state, const int32_t *values, const karst_asset *assets)
{
    static const uint8_t black[10] = {1, 0, 0, 0, 1};
    const karst_asset *asset = karst_asset_of(assets, values[IMAGE_FILE]);
    *(image_state *)state =
        (image_state){karst_image_open(asset ? karst_asset_body(asset) : black), values[IMAGE_SIZE],
                      values[IMAGE_BEYOND], values[IMAGE_BLUR]};
}

/* ---- From places to pixels ---- */

/* Along this axis of a level, `pixels` take up `length`. They are negative if they run backward. */
typedef struct image_axis {
    int64_t pixels, length;
    int32_t side, beyond;
} image_axis;

typedef struct image_view {
    int32_t index;
    const karst_image_level *level;
    image_axis axes[2];
} image_view;

static image_view view_of_level(const image_state *own, int32_t index)
{
    const karst_image_level *level = &own->image.levels[index];
    const int32_t *full = own->image.levels[0].sides, *sides = level->sides;
    const int64_t width = karst_value_of_length(own->size) >> IMAGE_PLACE_SHIFT;
    /* The height is rounded, so the first level does without it to hit its pixels exactly. */
    return (image_view){index,
                        level,
                        {{sides[0], width, sides[0], own->beyond},
                         {index ? -sides[1] : -sides[0], index ? width * full[1] / full[0] : width,
                          sides[1], own->beyond}}};
}

/* Unless it is blurred, its pixels are at most one and a half cells wide. */
static int32_t level_for_lod(const image_state *own, int32_t lod)
{
    const int64_t widest = ((int64_t)own->image.levels[0].sides[0] * KARST_UNIT << lod) * 3 / 2;
    int32_t index = karst_min(own->blur, own->image.level_count - 1);
    while (lod > 0 && index + 1 < own->image.level_count && own->size << (index + 1) <= widest)
        index++;
    return index;
}

/* It gives a value that is whole at the centres of pixels, and 0 at the first one's. */
KARST_INLINE int64_t place_in_pixels(image_axis axis, int64_t place)
{
    const int64_t last = karst_value_of_voxels(axis.side - 1);
    const int64_t margin = axis.beyond == BEYOND_REPEAT ? KARST_VALUE_MAX
                           : axis.beyond == BEYOND_ZERO ? KARST_VALUE_ONE
                                                        : 0;
    int64_t from_middle =
        karst_value_quotient((place >> IMAGE_PLACE_SHIFT) * axis.pixels, axis.length);
    return karst_clamp64(from_middle + last / 2, -margin, last + margin);
}

/* It gives the pixel that stands at any index, or -1 for black. Mirroring makes the surface level
 * at the edge, where it meets the edge's value with no crease. */
static int32_t pixel_standing_at(image_axis axis, int32_t index)
{
    const int32_t last = axis.side - 1;
    if (index >= 0 && index <= last)
        return index;
    if (axis.beyond == BEYOND_REPEAT)
        return (index % axis.side + axis.side) % axis.side;
    return axis.beyond == BEYOND_ZERO ? -1 : karst_clamp(index < 0 ? 1 : last - 1, 0, last);
}

static void gather_at_edge(const image_view *view, int32_t column, int32_t row, uint64_t rows[4])
{
    int32_t columns[4];
    for (int x = 0; x < 4; x++)
        columns[x] = pixel_standing_at(view->axes[0], column - 1 + x);
    for (int y = 0; y < 4; y++) {
        int32_t own_row = pixel_standing_at(view->axes[1], row - 1 + y);
        rows[y] = 0;
        for (int x = 0; x < 4; x++)
            if (own_row >= 0 && columns[x] >= 0)
                rows[y] |=
                    (uint64_t)karst_load_le16(karst_image_pixel(view->level, columns[x], own_row))
                    << 16 * x;
    }
}

/* It finds the control points of the patches that start at these pixels. */
KARST_INLINE void gather_patches(const image_view *view, int32_t count, const int32_t *columns,
                                 const int32_t *rows, karst_patches *points)
{
    const karst_image_level level = *view->level;
    uint64_t lines[KARST_BLOCK][4];
    KARST_KEEP_LOOP
    for (int32_t i = 0; i < count; i++) {
        int32_t column = columns[i], row = rows[i];
        if (column < 1 || column >= level.sides[0] - 2 || row < 1 || row >= level.sides[1] - 2)
            gather_at_edge(view, column, row, lines[i]);
        else
            for (int y = 0; y < 4; y++)
                lines[i][y] = karst_load_le64(karst_image_pixel(&level, column - 1, row - 1 + y));
    }
    karst_patches pixels;
    KARST_KEEP_LOOP
    for (int32_t i = 0; i < count; i++)
        for (int j = 0; j < 16; j++)
            pixels.at[j / 4][j % 4][i] = (int32_t)(lines[i][j / 4] >> 16 * (j % 4) & UINT16_MAX);
    karst_patch_points(&pixels, count, points);
}

/* ---- Values ---- */

KARST_STEP_KERNEL(run_image)
{
    const image_view view = view_of_level(scope->state, level_for_lod(scope->state, scope->lod));
    int32_t pixels[2][KARST_BLOCK];
    uint32_t fractions[2][KARST_BLOCK];
    for (int axis = 0; axis < 2; axis++) {
        const int64_t *places = axis ? at.b : at.a;
        const image_axis along = view.axes[axis];
        KARST_KEEP_LOOP
        for (int32_t i = 0; i < count; i++) {
            int64_t place = place_in_pixels(along, places[i]);
            pixels[axis][i] = (int32_t)(place >> KARST_VALUE_BITS);
            fractions[axis][i] = (uint32_t)(place & KARST_VALUE_FRACTION);
        }
    }
    karst_patches points;
    gather_patches(&view, count, pixels[0], pixels[1], &points);
    KARST_KEEP_LOOP
    for (int32_t i = 0; i < count; i++)
        at.values[i] = karst_patch_value(&points, i, fractions[0][i], fractions[1][i]);
}

/* ---- Bounds ---- */

static karst_span both_spans(karst_span a, karst_span b)
{
    return (karst_span){karst_min64(a.low, b.low), karst_max64(a.high, b.high)};
}

static karst_span part_of_patch(karst_span places, int32_t patch)
{
    int64_t start = karst_value_of_voxels(patch);
    return (karst_span){karst_max64(places.low - start, 0),
                        karst_min64(places.high - start, KARST_VALUE_ONE)};
}

static karst_span bound_by_patches(const image_view *view, const karst_span places[2],
                                   const karst_interval patches[2])
{
    int32_t columns[BOUNDED_PATCHES_MAX], rows[BOUNDED_PATCHES_MAX], count = 0;
    for (int32_t row = patches[1].low; row <= patches[1].high; row++) {
        for (int32_t column = patches[0].low; column <= patches[0].high; column++) {
            columns[count] = column;
            rows[count++] = row;
        }
    }
    karst_patches points;
    gather_patches(view, count, columns, rows, &points);
    karst_span span = {KARST_VALUE_ONE, 0};
    for (int32_t i = 0; i < count; i++)
        span = both_spans(span, karst_patch_bound(&points, i, part_of_patch(places[0], columns[i]),
                                                  part_of_patch(places[1], rows[i])));
    return span;
}

/* It finds the runs of pixels that some patches read, of which there are two across a seam. */
static int find_pixel_runs(image_axis axis, karst_interval patches, karst_interval runs[2])
{
    const int32_t first = patches.low - 1, last = patches.high + 2, end = axis.side - 1;
    runs[0] = karst_interval_clamp((karst_interval){first, last}, 0, end);
    if (axis.beyond != BEYOND_REPEAT)
        return 1;
    runs[0] = runs[1] = (karst_interval){0, end};
    if ((int64_t)last - first >= end)
        return 1;
    runs[0].low = pixel_standing_at(axis, first);
    int32_t wrapped_last = pixel_standing_at(axis, last);
    int count = wrapped_last < runs[0].low ? 2 : 1;
    runs[count - 1].high = wrapped_last;
    return count;
}

static karst_span bound_by_pixels(const image_state *own, const image_view *view,
                                  const karst_interval patches[2])
{
    karst_span span = {UINT16_MAX, 0};
    karst_interval runs[2][2];
    int counts[2];
    for (int axis = 0; axis < 2; axis++) {
        const int32_t side = view->axes[axis].side;
        counts[axis] = find_pixel_runs(view->axes[axis], patches[axis], runs[axis]);
        if (own->beyond == BEYOND_ZERO && patches[axis].low == side)
            return (karst_span){0, 0};
        if (own->beyond == BEYOND_ZERO && (patches[axis].low < 1 || patches[axis].high >= side - 2))
            span.low = 0;
    }
    for (int i = 0; i < counts[0] * counts[1]; i++) {
        karst_interval range = karst_image_range(&own->image, view->index, runs[0][i % counts[0]],
                                                 runs[1][i / counts[0]]);
        span = both_spans(span, (karst_span){range.low, range.high});
    }
    return (karst_span){karst_patch_value_of(span.low * KARST_PATCH_SCALE * 256),
                        karst_patch_value_of(span.high * KARST_PATCH_SCALE * 256)};
}

static karst_span bound_image(const karst_step_scope *scope)
{
    const image_state *own = scope->state;
    const image_view view = view_of_level(own, level_for_lod(own, scope->lod));
    karst_span places[2];
    karst_interval patches[2];
    int64_t count = 1;
    for (int axis = 0; axis < 2; axis++) {
        int64_t a = place_in_pixels(view.axes[axis], scope->spans[axis].low);
        int64_t b = place_in_pixels(view.axes[axis], scope->spans[axis].high);
        places[axis] = (karst_span){karst_min64(a, b), karst_max64(a, b)};
        if (own->beyond == BEYOND_ZERO && places[axis].high == -KARST_VALUE_ONE)
            return (karst_span){0, 0};
        patches[axis] = (karst_interval){(int32_t)(places[axis].low >> KARST_VALUE_BITS),
                                         (int32_t)(places[axis].high >> KARST_VALUE_BITS)};
        count *= karst_min64((int64_t)patches[axis].high - patches[axis].low + 1, INT32_MAX);
    }
    return count <= BOUNDED_PATCHES_MAX ? bound_by_patches(&view, places, patches)
                                        : bound_by_pixels(own, &view, patches);
}

const karst_step_kind karst_step_image = {KARST_STEP_SCHEMA("image", image_params),
                                          60,
                                          sizeof(image_state),
                                          .bound = bound_image,
                                          .run = run_image,
                                          .take_assets = take_image};
