/* A source gives a world's tiles in a fixed order. The world is on a server, in a data folder, or
 * made in memory from a seed and a layout. */
#ifndef KARST_TOOLS_CLI_SOURCE_H
#define KARST_TOOLS_CLI_SOURCE_H

#include "core/karst_finish.h"
#include "proto/codec.h"
#include "proto/export/colors.h"
#include "proto/json/write.h"
#include "tools/cli/remote.h"
#include "tools/cli/terrain.h"

#define CLI_SOURCE_FLAGS CLI_REMOTE_FLAGS, &cli_seed_flag, &cli_preset_flag, &cli_layout_flag

#define CLI_SOURCE_HELP                                                                    \
    "WORLD is a world on the server, or in the folder of --data. Without it, --seed and\n" \
    "--preset or --layout name a terrain to generate here, with the same result.\n"

extern const cli_flag cli_lean_flag;

typedef struct cli_source {
    cli_call *call;
    karst_colors palette;
    karst_codec *codec;
    karst_terrain *terrain; /* It may be NULL, unless cli_source_open_terrain was used. */
    karst_legend legend;
    karst_palette materials; /* The legend points to these two. */
    karst_buffer strates;
    const char *world;
    cli_remote remote;
    karst_decoder *decoder, *prop_decoder; /* Each keeps only its last result. */
    karst_finish finish; /* Meshes get this. It is zero until the caller sets it. */
    karst_buffer finishing;
} cli_source;

/* With a `world` of NULL, the flags name the terrain. The caller closes the source after a failure
 * too. */
karst_status cli_source_open(cli_call *call, const char *world, cli_source *source);
/* This does the same, and builds the world's terrain here too, which needs the right to
 * replicate. */
karst_status cli_source_open_terrain(cli_call *call, const char *world, cli_source *source);
void cli_source_close(cli_source *source);

/* This is a checked tile, which lives until its visit ends. */
typedef struct cli_fetched {
    karst_tile_key key;
    karst_tile_state state;
    uint64_t revision;
    karst_bytes content; /* Of a bundle, this is the packed tile alone. */
    const karst_prop *props;
    uint32_t prop_count;
    karst_bytes water; /* It is packed, and empty unless the walk asks for water. */
} cli_fetched;

typedef struct cli_walk {
    karst_tile_product product; /* It may be any but KARST_PRODUCT_BUFFERS. */
    uint32_t count;
    const char *label; /* The progress bar shows this. With NULL there is no bar. */
    void *context;
    karst_tile_key (*key_at)(const void *context, uint32_t index);
    karst_status (*visit)(void *context, const cli_fetched *tile);
    uint32_t options; /* These are bits of KARST_WITH_..., for a packed tile. */
} cli_walk;

/* This visits the tiles in order, holding a bounded number, until one fails. */
karst_status cli_source_walk(cli_source *source, const cli_walk *walk);

/* This gives the mesh of a packed tile, which lives as long as the tile. */
karst_status cli_source_mesh(cli_source *source, const cli_fetched *tile, uint32_t skirt_mask,
                             karst_finished_mesh *mesh);

extern const cli_flag cli_simplify_flag;

/* This reads --skirts or its like; no flag is no faces. */
karst_status cli_skirt_mask(cli_call *call, const cli_flag *flag, uint32_t *mask);

#endif
