#include "client-lib/cli/region.h"

#include <stdio.h>
#include <string.h>

#include "proto/values.h"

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

static karst_status read_corner(cli_call *call, const char *flag, const char *text,
                                int64_t corner[3])
{
    const char *at = text;
    for (int axis = 0; axis < 3; axis++) {
        char number[24], what[24];
        at += strspn(at, " ");
        size_t length = strcspn(at, ",");
        if ((at[length] == ',') != (axis < 2) || length >= sizeof number)
            return karst_fail(&call->problem, KARST_ERR_BAD_REQUEST,
                              "%s must be X,Y,Z in whole voxels, as in -64,0,32, not '%.64s'", flag,
                              text);
        (void)snprintf(number, sizeof number, "%.*s", (int)length, at);
        (void)snprintf(what, sizeof what, "%c of %s", 'X' + axis, flag);
        if (karst_parse_integer(what, number, -KARST_WORLD_EDGE, KARST_WORLD_EDGE, &corner[axis],
                                &call->problem) != KARST_OK)
            return call->problem.status;
        at += length + 1;
    }
    return KARST_OK;
}

/* Divides toward minus infinity, by way of a distance from the world's edge. */
static int32_t tile_of(int64_t voxel, int32_t lod)
{
    return (int32_t)((voxel + KARST_WORLD_EDGE) / (KARST_TILE_CELLS << lod)) -
           karst_tile_limit(lod);
}

static karst_status cover(cli_call *call, const int64_t from[3], const int64_t to[3],
                          cli_region *region)
{
    double count = 1;
    for (int axis = 0; axis < 3; axis++) {
        if (from[axis] == to[axis])
            return karst_fail(&call->problem, KARST_ERR_BAD_REQUEST,
                              "the region is empty: --from and --to have the same %c", 'X' + axis);
        bool rising = from[axis] < to[axis];
        int32_t last = tile_of((rising ? to : from)[axis] - 1, region->lod);
        region->first[axis] = tile_of((rising ? from : to)[axis], region->lod);
        region->tiles[axis] = last - region->first[axis] + 1;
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
    const char *from = cli_value(call, &cli_from_flag), *to = cli_value(call, &cli_to_flag);
    const char *lod = cli_value(call, &cli_lod_flag);
    if (!from != !to)
        return karst_fail(&call->problem, KARST_ERR_BAD_REQUEST, "--from and --to go together");
    int64_t level, corners[2][3] = {{0}};
    if (karst_parse_integer(cli_lod_flag.name, lod ? lod : "0", 0, KARST_LOD_MAX, &level,
                            &call->problem) != KARST_OK ||
        read_corner(call, cli_from_flag.name, from ? from : DEFAULT_FROM, corners[0]) != KARST_OK ||
        read_corner(call, cli_to_flag.name, to ? to : DEFAULT_TO, corners[1]) != KARST_OK)
        return call->problem.status;
    region->lod = (int32_t)level;
    return cover(call, corners[0], corners[1], region);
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
