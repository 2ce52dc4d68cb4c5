/* A region is a box of whole tiles, as the command line names it. */
#ifndef KARST_TOOLS_CLI_REGION_H
#define KARST_TOOLS_CLI_REGION_H

#include "core/karst_world.h"
#include "tools/cli/command.h"

extern const cli_flag cli_from_flag, cli_to_flag, cli_lod_flag;

typedef struct cli_region {
    int32_t lod;
    int32_t first[3], tiles[3];
    uint32_t count;
} cli_region;

/* This reads the voxels from --from to --to. */
karst_status cli_voxels_read(cli_call *call, karst_region *voxels);

karst_status cli_region_cover(cli_call *call, const karst_region *voxels, int32_t lod,
                              cli_region *region);

/* This does both: it gives the tiles of --lod that cover those voxels. */
karst_status cli_region_read(cli_call *call, cli_region *region);

/* This gives the tiles in turn, x fastest. */
karst_tile_key cli_region_key(const cli_region *region, uint32_t index);

/* This returns the mask of a tile's faces that lie on the outside of the region. */
uint32_t cli_region_outer_faces(const cli_region *region, karst_tile_key key);

#endif
