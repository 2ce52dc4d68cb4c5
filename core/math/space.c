#include "core/math/space.h"

int64_t karst_sqrt64(uint64_t square)
{
    /* As in karst_sqrt, the guess is right or one too large. */
    uint64_t root = (uint64_t)karst_min64((int64_t)(sqrt((double)square) + 0.5), UINT32_MAX);
    return (int64_t)(root - (root * root > square));
}

int32_t karst_angle_of(int64_t x, int64_t y)
{
    if (x == 0 && y == 0)
        return 0;
    int32_t angle = y < 0 || (y == 0 && x < 0) ? KARST_TURN / 2 : 0;
    for (int32_t step = KARST_TURN / 4; step > 0; step /= 2)
        if (y * karst_cosine(angle + step) >= x * karst_sine(angle + step))
            angle += step;
    return angle;
}

karst_status karst_region_check(const karst_region *region)
{
    return karst_region_valid(region) ? KARST_OK : KARST_ERR_OUT_OF_RANGE;
}

karst_region karst_region_around(karst_point a, karst_point b, int64_t reach)
{
    karst_region region;
    for (int axis = 0; axis < 3; axis++) {
        int64_t from = karst_component(a, axis);
        int64_t to = karst_component(b, axis);
        region.low[axis] = karst_narrow(((from < to ? from : to) - reach) >> 8, INT32_MAX);
        region.high[axis] = karst_narrow((((from < to ? to : from) + reach) >> 8) + 1, INT32_MAX);
    }
    return region;
}
