/* An image is kept as levels. The first has its pixels, and each later one covers the same ground
 * with half as many along each side, rounded up. */
#ifndef KARST_ASSET_IMAGE_H
#define KARST_ASSET_IMAGE_H

#include "core/karst_image.h"
#include "core/math/bytes.h"
#include "core/math/fixed.h"

enum {
    KARST_IMAGE_LEVELS_MAX = 14
};

typedef struct karst_image_level {
    int32_t sides[2];
    const uint8_t *pixels;
    /* For each pixel these hold the range of itself and of all that it stands for in finer levels.
     * The first two levels have no room for that, so there both point to the pixels. */
    const uint8_t *lows, *highs;
} karst_image_level;

typedef struct karst_image {
    int32_t level_count;
    karst_image_level levels[KARST_IMAGE_LEVELS_MAX];
} karst_image;

/* The body is valid, and the result borrows it. */
karst_image karst_image_open(const uint8_t *body);

KARST_INLINE const uint8_t *karst_image_pixel(const karst_image_level *level, int32_t column,
                                              int32_t row)
{
    return level->pixels + 2 * ((ptrdiff_t)row * level->sides[0] + column);
}

/* The result holds every pixel in those columns and rows of a level, which must all exist. It takes
 * bounded time, and is exact for up to 40 of each. */
karst_interval karst_image_range(const karst_image *image, int32_t level, karst_interval columns,
                                 karst_interval rows);

#endif
