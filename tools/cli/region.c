#include "tools/cli/region.h"

#include "proto/values.h"
#include "tools/cli/numbers.h"

#define DEFAULT_FROM "-128,-128,-128"
#define DEFAULT_TO "128,128,128"

const cli_flag cli_from_flag = {"--from", NULL, "X,Y,Z",
                                "one corner, in voxels (default " DEFAULT_FROM ")"};
const cli_flag cli_to_flag = {"--to", NULL, "X,Y,Z",
                              "the opposite corner (default " DEFAULT_TO ")"};
const cli_flag cli_lod_flag = {"--lod", NULL, "N", "cells of 2^N voxels, 0 to 10 (default 0)"};

enum {
    REGION_TILES_MAX = 1 << 20
};

karst_status cli_voxels_read(cli_call *call, karst_region *voxels)
{
    const char *corners[2] = {cli_value(call, &cli_from_flag), cli_value(call, &cli_to_flag)};
    return karst_parse_region((const char *[]){cli_from_flag.name, cli_to_flag.name},
                              corners[0] || corners[1] ? corners
                                                       : (const char *[]){DEFAULT_FROM, DEFAULT_TO},
                              voxels, &call->problem);
}

karst_status cli_region_cover(cli_call *call, const karst_region *voxels, int32_t lod,
                              cli_region *region)
{
    double count = 1;
    region->lod = lod;
    for (int axis = 0; axis < 3; axis++) {
        region->first[axis] = voxels->low[axis] >> (lod + 5);
        region->tiles[axis] = (voxels->high[axis] >> (lod + 5)) - region->first[axis] + 1;
        count *= region->tiles[axis];
    }
    if (count > REGION_TILES_MAX)
        return karst_fail(&call->problem, KARST_ERR_TOO_LARGE,
                          "the region has %d x %d x %d tiles, and the limit is %d in all; choose a "
                          "smaller region or a higher --lod",
                          region->tiles[0], region->tiles[1], region->tiles[2], REGION_TILES_MAX);
    region->count = (uint32_t)count;
    return KARST_OK;
}

karst_status cli_region_read(cli_call *call, cli_region *region)
{
    int64_t lod = 0;
    karst_region voxels = {0};
    if (cli_integer(call, &cli_lod_flag, 0, KARST_LOD_MAX, &lod) != KARST_OK ||
        cli_voxels_read(call, &voxels) != KARST_OK)
        return call->problem.status;
    return cli_region_cover(call, &voxels, (int32_t)lod, region);
}

karst_tile_key cli_region_key(const cli_region *region, uint32_t index)
{
    int32_t at = (int32_t)index, row = at / region->tiles[0];
    return (karst_tile_key){region->lod, region->first[0] + at % region->tiles[0],
                            region->first[1] + row % region->tiles[1],
                            region->first[2] + row / region->tiles[1]};
}

uint32_t cli_region_outer_faces(const cli_region *region, karst_tile_key key)
{
    const int32_t index[3] = {key.x, key.y, key.z};
    uint32_t mask = 0;
    for (int axis = 0; axis < 3; axis++) {
        if (index[axis] == region->first[axis])
            mask |= 1U << (KARST_FACE_X_LOW + 2 * axis);
        if (index[axis] == region->first[axis] + region->tiles[axis] - 1)
            mask |= 1U << (KARST_FACE_X_HIGH + 2 * axis);
    }
    return mask;
}
