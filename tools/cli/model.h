/* A model is a .glb or .obj file that tiles are added to, one at a time. */
#ifndef KARST_TOOLS_CLI_MODEL_H
#define KARST_TOOLS_CLI_MODEL_H

#include "proto/codec.h"
#include "proto/export/gltf.h"
#include "proto/export/obj.h"
#include "proto/export/weld.h"
#include "tools/cli/output.h"

extern const cli_flag cli_blend_flag, cli_seamless_flag;

/* This reads those two flags and --simplify, for a model of that name. */
karst_status cli_read_finish(cli_call *call, const char *path, karst_finish *finish);

typedef struct cli_model {
    const cli_output *output;
    const karst_tile_key *anchor; /* These two are karst_glb_head's. */
    bool local;
    bool is_welded; /* It is one mesh. A .glb then needs an anchor, and can have no water. */
    uint64_t tiles, vertices, triangles;
    FILE *spool; /* A .glb's tiles wait here until its head is known. It is NULL for an .obj. */
    FILE *index_spool; /* A welded .glb has its indices here. */
    karst_buffer bytes, index_bytes;
    karst_welder welder;
    karst_glb glb;
    karst_obj obj;
} cli_model;

/* The caller sets the first four fields, zeroes the rest, and frees the model after a failure
 * too. The output's extension picks the format. */
karst_status cli_model_begin(cli_model *model, const karst_colors *palette);
karst_status cli_model_add(cli_model *model, karst_tile_key key, const karst_finished_mesh *mesh);
/* It adds a tile's packed water, which only a .glb can have. */
karst_status cli_model_add_water(cli_model *model, karst_tile_key key, karst_bytes packed);
karst_status cli_model_finish(cli_model *model);
void cli_model_free(cli_model *model);

#endif
