/* A patch is the smooth surface between the centres of four pixels.
 *
 * It is a bicubic Bezier patch. Each pixel gives the control points around it from its own slopes,
 * so neighbouring patches meet with no crease. The slopes are those of a Catmull-Rom spline, cut
 * down where a control point would leave the range of the pixel's neighbours. So a cliff has no
 * ditch at its foot, and a range of pixels bounds the surface. */
#ifndef KARST_PROGRAM_PATCH_H
#define KARST_PROGRAM_PATCH_H

#include "core/program/step.h"

enum {
    KARST_PATCH_SCALE = 36 /* Control points are pixels times this, which makes them whole. */
};

/* These are the 4 by 4 pixels around each of a block of patches, or their control points. */
typedef struct karst_patches {
    int32_t at[4][4][KARST_BLOCK];
} karst_patches;

/* It sets the four control points of the patches' corner at pixel (`x`, `y`), each 1 or 2. */
KARST_INLINE void karst_patch_corner(const karst_patches *restrict pixels, int32_t count, int x,
                                     int y, karst_patches *restrict points)
{
    const int in_x = 3 - x, in_y = 3 - y, out_x = 3 * (x - 1), out_y = 3 * (y - 1);
    const int32_t(*p)[4][KARST_BLOCK] = pixels->at;
    KARST_KEEP_LOOP
    for (int32_t i = 0; i < count; i++) {
        int32_t own = p[y][x][i], low = own, high = own;
        for (int row = y - 1; row <= y + 1; row++) {
            for (int column = x - 1; column <= x + 1; column++) {
                low = karst_min(low, p[row][column][i]);
                high = karst_max(high, p[row][column][i]);
            }
        }
        int32_t room = karst_min(own - low, high - own) * (KARST_PATCH_SCALE / 2);
        int32_t across = karst_clamp(6 * (p[y][in_x][i] - p[y][out_x][i]), -room, room);
        int32_t down = karst_clamp(6 * (p[in_y][x][i] - p[out_y][x][i]), -room, room);
        room = 2 * room - karst_abs(across) - karst_abs(down);
        int32_t twist = karst_clamp(p[in_y][in_x][i] - p[in_y][out_x][i] - p[out_y][in_x][i] +
                                        p[out_y][out_x][i],
                                    -room, room);
        own *= KARST_PATCH_SCALE;
        points->at[out_y][out_x][i] = own;
        points->at[out_y][x][i] = own + across;
        points->at[y][out_x][i] = own + down;
        points->at[y][x][i] = own + across + down + twist;
    }
}

KARST_INLINE void karst_patch_points(const karst_patches *pixels, int32_t count,
                                     karst_patches *points)
{
    karst_patch_corner(pixels, count, 1, 1, points);
    karst_patch_corner(pixels, count, 2, 1, points);
    karst_patch_corner(pixels, count, 1, 2, points);
    karst_patch_corner(pixels, count, 2, 2, points);
}

/* It turns a control point, in Q8, into a value from 0 to 1. */
KARST_INLINE int64_t karst_patch_value_of(int64_t point)
{
    const uint32_t factor = (uint32_t)((INT64_C(1) << 44) / UINT16_MAX / KARST_PATCH_SCALE);
    return (int64_t)(((uint64_t)(uint32_t)point * factor + (UINT64_C(1) << 31)) >> 32);
}

typedef struct karst_patch_weights {
    uint32_t of[4];
} karst_patch_weights;

KARST_INLINE uint32_t karst_patch_product(uint32_t a, uint32_t b)
{
    return (uint32_t)((uint64_t)a * b >> KARST_VALUE_BITS);
}

/* They add up to exactly 1, and each is within 10 steps of the true one. */
KARST_INLINE karst_patch_weights karst_patch_weigh(uint32_t along)
{
    uint32_t rest = KARST_VALUE_ONE - along, both = karst_patch_product(3 * along, rest);
    uint32_t second = karst_patch_product(both, rest), third = karst_patch_product(both, along);
    uint32_t last = karst_patch_product(karst_patch_product(along, along), along);
    return (karst_patch_weights){{KARST_VALUE_ONE - second - third - last, second, third, last}};
}

/* `across` and `down` are the place within patch `i`, as values from 0 to 1. */
KARST_INLINE int64_t karst_patch_value(const karst_patches *points, int32_t i, uint32_t across,
                                       uint32_t down)
{
    karst_patch_weights x = karst_patch_weigh(across), y = karst_patch_weigh(down);
    uint64_t sum = 0;
    for (int row = 0; row < 4; row++) {
        uint64_t line = 0;
        for (int column = 0; column < 4; column++)
            line += (uint64_t)(uint32_t)points->at[row][column][i] * x.of[column];
        sum += (uint64_t)(uint32_t)(line >> (KARST_VALUE_BITS - 8)) * y.of[row];
    }
    return karst_patch_value_of((int64_t)(sum >> KARST_VALUE_BITS));
}

/* It makes a curve's four control points, `stride` apart, those of a part of it. */
KARST_INLINE void karst_patch_cut(int64_t *points, ptrdiff_t stride, karst_span part)
{
    const int64_t whole[] = {points[0], points[stride], points[2 * stride], points[3 * stride]};
    for (int i = 0; i < 4; i++) {
        int64_t left[] = {whole[0], whole[1], whole[2], whole[3]};
        for (int round = 0; round < 3; round++)
            for (int j = 0; j < 3 - round; j++)
                left[j] += karst_value_small_product(left[j + 1] - left[j],
                                                     round < i ? part.high : part.low);
        points[i * stride] = left[0];
    }
}

KARST_INLINE karst_span karst_patch_hull(const int64_t points[16])
{
    karst_span hull = {points[0], points[0]};
    for (int i = 1; i < 16; i++)
        hull = (karst_span){karst_min64(hull.low, points[i]), karst_max64(hull.high, points[i])};
    return hull;
}

/* The result holds every value in a part of patch `i`. The slack covers all rounding. */
KARST_INLINE karst_span karst_patch_bound(const karst_patches *points, int32_t i, karst_span across,
                                          karst_span down)
{
    int64_t net[16];
    for (int j = 0; j < 16; j++)
        net[j] = (int64_t)points->at[j / 4][j % 4][i] * 256;
    karst_span whole = karst_patch_hull(net);
    for (ptrdiff_t row = 0; row < 4; row++)
        karst_patch_cut(net + 4 * row, 1, across);
    for (ptrdiff_t column = 0; column < 4; column++)
        karst_patch_cut(net + column, 4, down);
    karst_span part = karst_patch_hull(net);
    int64_t slack = ((whole.high - whole.low) >> (KARST_VALUE_BITS - 5)) + 8;
    return (karst_span){karst_patch_value_of(karst_max64(part.low - slack, whole.low)),
                        karst_patch_value_of(karst_min64(part.high + slack, whole.high))};
}

#endif
