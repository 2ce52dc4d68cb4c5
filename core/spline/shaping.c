/* This file cuts roads and rivers into the ground's heights.
 *
 * A column takes its height from the nearest segment. That alone would leave a step wherever two
 * segments are equally near, as between the legs of a hairpin, so those that are almost as near
 * count too. Their weights reach 0 within the spline's reach, so a column's result does not depend
 * on which others are worked out with it. */
#include "core/ops/ground.h"

enum {
    WEIGHT_BITS = 12,
    /* A river's material goes this far up its banks. */
    SHORE = KARST_LENGTH(2)
};

/* A spline is drawn wide enough for its LOD to show it, until it is under a quarter of a cell. */
static bool shows_at(const karst_spline *spline, int32_t lod)
{
    return spline->values[KARST_SPLINE_WIDTH] >= KARST_UNIT << lod >> 2;
}

static int32_t half_width(const karst_spline *spline, int32_t lod)
{
    int32_t half = spline->values[KARST_SPLINE_WIDTH] / 2;
    return shows_at(spline, lod) ? karst_max(half, KARST_UNIT * 3 / 4 << lod) : half;
}

static int32_t reach_of(const karst_spline *spline, int32_t lod)
{
    return half_width(spline, lod) + spline->values[KARST_SPLINE_FALLOFF];
}

static karst_region region_in_reach(const karst_spline *spline, int32_t lod, const karst_area *area)
{
    int32_t reach = reach_of(spline, lod) / KARST_UNIT + 2;
    const karst_interval *span = area->span;
    return (karst_region){{span[0].low - reach, span[1].low - reach, INT32_MIN},
                          {span[0].high + reach, span[1].high + reach, INT32_MAX}};
}

static bool shapes_area(const karst_spline *spline, int32_t lod, const karst_area *area)
{
    karst_region region = region_in_reach(spline, lod, area);
    return spline->values[KARST_SPLINE_KIND] != KARST_TUNNEL &&
           karst_regions_meet(&region, spline->regions);
}

static int32_t height_over(int64_t base, int64_t z)
{
    return karst_narrow(z - base, KARST_GROUND_REACH);
}

/* ---- Heights ---- */

/* These are some columns that lie close together, and what one spline's segments give them. */
typedef struct column_block {
    karst_isa isa;
    int64_t base;
    int32_t reach;
    bool has_segments;
    int64_t x[KARST_BLOCK], y[KARST_BLOCK];
    int64_t nearest[KARST_BLOCK]; /* This is the least squared distance. */
    /* A weight is 0 where a squared distance is `spread` above that. The next is 2^52 over it. */
    int64_t spread[KARST_BLOCK], per_spread[KARST_BLOCK];
    int64_t weights[KARST_BLOCK], heights[KARST_BLOCK], floods[KARST_BLOCK]; /* They are sums. */
} column_block;

typedef struct segment_offset {
    int64_t along, square;
} segment_offset;

/* Offsets are cut off far beyond any reach, so that their squares fit. */
KARST_INLINE segment_offset offset_from(const karst_spline_node *node, int64_t x, int64_t y)
{
    x = karst_clamp64(x - node->at.x, -(1 << 28), 1 << 28);
    y = karst_clamp64(y - node->at.y, -(1 << 28), 1 << 28);
    int64_t along = (x * node->direction[0] + y * node->direction[1]) >> 20;
    int64_t across = (y * node->direction[0] - x * node->direction[1]) >> 20;
    int64_t beyond = along - karst_clamp64(along, 0, node->length);
    return (segment_offset){along, across * across + beyond * beyond};
}

KARST_VECTORIZED(approach_segment, (const karst_spline_node *shared, column_block *restrict block),
                 (shared, block))
{
    const karst_spline_node node = *shared;
    KARST_KEEP_LOOP
    for (int32_t i = 0; i < KARST_BLOCK; i++)
        block->nearest[i] =
            karst_min64(block->nearest[i], offset_from(&node, block->x[i], block->y[i]).square);
}

static void find_nearest(void *context, const karst_spline *spline, int32_t segment)
{
    column_block *block = context;
    block->has_segments = true;
    approach_segment[block->isa](&spline->nodes[segment], block);
}

/* This is a segment's height for each `along` from `first` to `last`. It is level beyond those. */
typedef struct segment_slope {
    int64_t height, per_length, first, last; /* The second is Q20. */
    int64_t is_flooded;
} segment_slope;

/* A road's segment keeps its grade past its ends, so that neighbours of one grade agree. A river's
 * does not, since that could make its water rise. */
static segment_slope slope_of(const karst_spline *spline, int32_t segment, int64_t base)
{
    const karst_spline_node *node = &spline->nodes[segment];
    bool goes_on = spline->values[KARST_SPLINE_KIND] == KARST_ROAD;
    int64_t height = height_over(base, node->at.z);
    return (segment_slope){
        height, (height_over(base, node[1].at.z) - height) * (1 << 20) / node->length,
        goes_on && segment > 0 ? -node->length : 0,
        (int64_t)node->length * (goes_on && segment + 1 < spline->segment_count ? 2 : 1),
        node->is_flooded && node[1].is_flooded};
}

KARST_INLINE int64_t height_along(const segment_slope *slope, int64_t along)
{
    along = karst_clamp64(along, slope->first, slope->last);
    return slope->height + (along * slope->per_length >> 20);
}

KARST_VECTORIZED(weigh_segment,
                 (const karst_spline_node *shared, const segment_slope *shared_slope,
                  column_block *restrict block),
                 (shared, shared_slope, block))
{
    const karst_spline_node node = *shared;
    const segment_slope slope = *shared_slope;
    KARST_KEEP_LOOP
    for (int32_t i = 0; i < KARST_BLOCK; i++) {
        segment_offset offset = offset_from(&node, block->x[i], block->y[i]);
        int64_t lead = karst_max64(block->spread[i] - (offset.square - block->nearest[i]), 0);
        int64_t share =
            karst_min64(lead, block->spread[i]) * block->per_spread[i] >> (52 - WEIGHT_BITS);
        int64_t weight = share * share >> WEIGHT_BITS;
        block->weights[i] += weight;
        block->heights[i] += weight * height_along(&slope, offset.along);
        block->floods[i] += weight * slope.is_flooded;
    }
}

static void add_weights(void *context, const karst_spline *spline, int32_t segment)
{
    column_block *block = context;
    segment_slope slope = slope_of(spline, segment, block->base);
    weigh_segment[block->isa](&spline->nodes[segment], &slope, block);
}

/* On the spline only the joints of segments blend. Up its banks ever more of them do. */
KARST_VECTORIZED(choose_spreads, (int64_t half, int64_t joint, column_block *restrict block),
                 (half, joint, block))
{
    int64_t reach = block->reach;
    KARST_KEEP_LOOP
    for (int32_t i = 0; i < KARST_BLOCK; i++) {
        int64_t square = block->nearest[i];
        int64_t spread = joint * joint + 4 * karst_max64(square - half * half, 0);
        block->spread[i] = karst_max64(karst_min64(spread, reach * reach - square), 1 << 12);
        block->per_spread[i] = karst_value_quotient(INT64_C(1) << 32, block->spread[i]);
        block->weights[i] = block->heights[i] = block->floods[i] = 0;
    }
}

/* A river's bed is a parabola, which goes on up to the top of its banks. */
KARST_VECTORIZED(shape_block,
                 (const karst_spline *spline, int32_t lod, const column_block *restrict block,
                  const karst_spline_columns *columns),
                 (spline, lod, block, columns))
{
    const bool is_river = spline->values[KARST_SPLINE_KIND] == KARST_RIVER;
    const int64_t half = half_width(spline, lod), reach = block->reach;
    const int64_t per_falloff = (INT64_C(1) << 40) / (reach - half);
    const int64_t per_half = (INT64_C(1) << 36) / half;
    const int64_t depth = is_river ? spline->values[KARST_SPLINE_DEPTH] : 0;
    const int64_t wet = is_river && shows_at(spline, lod) ? half : 0;
    const uint8_t own = (uint8_t)spline->values[KARST_SPLINE_MATERIAL];
    const int64_t covered =
        own && shows_at(spline, lod) ? karst_min64(half + is_river * SHORE, reach) : 0;
    int32_t *restrict heights = columns->height, *restrict levels = columns->level;
    uint8_t *restrict materials = columns->material;
    KARST_KEEP_LOOP
    for (int32_t i = 0; i < KARST_BLOCK; i++) {
        int64_t distance =
            karst_value_root_of((double)block->nearest[i], (uint64_t)block->nearest[i]);
        int64_t weights = karst_max64(block->weights[i], 1) << KARST_VALUE_BITS;
        int64_t centre = karst_value_quotient(block->heights[i], weights);
        int64_t across = karst_min64(distance, 8 * half) * per_half >> 20; /* It is Q16. */
        int64_t target = centre + karst_min64(depth * ((across * across >> 16) - (1 << 16)) >> 16,
                                              KARST_FREEBOARD);
        target -= karst_max64(target - heights[i], 0) *
                      karst_value_quotient(block->floods[i] << 15, weights) >>
                  15;
        int64_t inward = karst_clamp64((reach - distance) * per_falloff >> 20, 0, KARST_VALUE_ONE);
        int64_t share = karst_value_small_product(karst_value_small_product(inward, inward),
                                                  3 * KARST_VALUE_ONE - 2 * inward);
        heights[i] += (int32_t)karst_value_small_product(target - heights[i], share);
        levels[i] = distance < wet ? karst_max(levels[i], (int32_t)centre) : levels[i];
        materials[i] = distance < covered ? own : materials[i];
    }
}

static karst_area area_of_points(const karst_points *points, int32_t first, int32_t count)
{
    karst_area area;
    for (int axis = 0; axis < 2; axis++) {
        int32_t low = INT32_MAX, high = INT32_MIN;
        for (int32_t i = first; i < first + count; i++) {
            low = karst_min(low, points->voxel[axis][i]);
            high = karst_max(high, points->voxel[axis][i]);
        }
        area.span[axis] = (karst_interval){low, high};
    }
    return area;
}

static void shape_with(const karst_spline *spline, karst_isa isa, int32_t lod,
                       const karst_points *points, int32_t first,
                       const karst_spline_columns *columns)
{
    karst_area area = area_of_points(points, first, KARST_BLOCK);
    karst_region region = region_in_reach(spline, lod, &area);
    if (!karst_regions_meet(&region, spline->regions))
        return;
    column_block block;
    block.isa = isa;
    block.base = columns->base;
    block.reach = reach_of(spline, lod);
    block.has_segments = false;
    for (int32_t i = 0; i < KARST_BLOCK; i++) {
        block.x[i] =
            (int64_t)points->voxel[0][first + i] * KARST_UNIT + points->fraction[0][first + i];
        block.y[i] =
            (int64_t)points->voxel[1][first + i] * KARST_UNIT + points->fraction[1][first + i];
        block.nearest[i] = (int64_t)block.reach * block.reach;
    }
    karst_spline_visit(spline, &region, find_nearest, &block);
    if (!block.has_segments)
        return;
    choose_spreads[isa](half_width(spline, lod), karst_spline_spacing(spline->values), &block);
    karst_spline_visit(spline, &region, add_weights, &block);
    shape_block[isa](spline, lod, &block,
                     &(karst_spline_columns){columns->base, columns->height + first,
                                             columns->material + first, columns->level + first});
}

void karst_splines_shape(karst_splines splines, karst_scratch *scratch, int32_t lod,
                         const karst_points *points, const karst_spline_columns *columns)
{
    for (int32_t i = 0; i < points->count; i++) {
        columns->material[i] = 0;
        columns->level[i] = KARST_NO_LEVEL;
    }
    karst_area area = area_of_points(points, 0, points->count);
    for (const karst_spline *spline = splines.at; spline < splines.at + splines.count; spline++)
        if (shapes_area(spline, lod, &area))
            for (int32_t first = 0; first < points->count; first += KARST_BLOCK)
                shape_with(spline, scratch->isa, lod, points, first, columns);
}

/* ---- Bounds ---- */

typedef struct height_search {
    int64_t base;
    karst_interval found;
} height_search;

static void include_segment(void *context, const karst_spline *spline, int32_t segment)
{
    height_search *search = context;
    segment_slope slope = slope_of(spline, segment, search->base);
    int32_t from = (int32_t)height_along(&slope, slope.first);
    int32_t to = (int32_t)height_along(&slope, slope.last);
    search->found = karst_interval_hull(search->found,
                                        (karst_interval){karst_min(from, to), karst_max(from, to)});
}

/* It bounds the heights along a spline's middle, of the segments that can reach the area. */
static karst_interval heights_in_reach(const karst_spline *spline, int32_t lod,
                                       const karst_area *area, int64_t base)
{
    height_search search = {base, {INT32_MAX, INT32_MIN}};
    karst_region region = region_in_reach(spline, lod, area);
    karst_spline_visit(spline, &region, include_segment, &search);
    return search.found;
}

karst_interval karst_splines_bound(karst_splines splines, int32_t lod, const karst_area *area,
                                   int64_t base, karst_interval height)
{
    for (const karst_spline *spline = splines.at; spline < splines.at + splines.count; spline++) {
        if (!shapes_area(spline, lod, area))
            continue;
        karst_interval own = heights_in_reach(spline, lod, area, base);
        if (own.low <= own.high && spline->values[KARST_SPLINE_KIND] == KARST_RIVER)
            own = karst_interval_add(
                own, (karst_interval){-spline->values[KARST_SPLINE_DEPTH], KARST_FREEBOARD});
        height = karst_interval_hull(height, own);
    }
    return height;
}

karst_interval karst_river_levels(karst_splines splines, int32_t lod, const karst_area *area,
                                  int64_t base)
{
    karst_interval levels = {INT32_MAX, INT32_MIN};
    for (const karst_spline *spline = splines.at; spline < splines.at + splines.count; spline++)
        if (spline->values[KARST_SPLINE_KIND] == KARST_RIVER && shows_at(spline, lod))
            levels = karst_interval_hull(levels, heights_in_reach(spline, lod, area, base));
    return levels;
}
