/* The files of `karst load` share these. Times are in seconds from the start of the run. */
#ifndef KARST_TOOLS_CLI_LOAD_LOAD_H
#define KARST_TOOLS_CLI_LOAD_LOAD_H

#include "client-lib/karst_stream.h"
#include "client-lib/reconnector.h"
#include "runtime/views/lod_rules.h"
#include "tools/cli/source.h"

typedef struct cli_route {
    double speed;  /* It is in metres a second. */
    double height; /* The eye starts this many voxels over the ground. */
    double digs;   /* Each client makes this many a second. */
    /* For these, 0 means never, or no limit. */
    double turn_seconds, jump_seconds, bytes_per_second;
    bool is_together, rejoins, flies;
} cli_route;

/* Percentiles are taken from these series of samples. Each is a buffer of doubles. */
typedef enum cli_series {
    CLI_POP_IN,
    CLI_TO_READY,
    CLI_TO_COMPLETE,
    CLI_EDIT_TO_TILE,
    CLI_WAITING,
    CLI_SERIES
} cli_series;

typedef struct cli_run {
    cli_source source;
    karst_client_def client;
    karst_camera camera; /* Every client has this camera, but for its pose. */
    double rate;         /* Each client sends this many updates a second. */
    uint32_t options;    /* Every tile has these bits of KARST_WITH_.... */
    int64_t screen_rays; /* Each update casts this many. */
    uint64_t seed;
    double now;
    bool is_draining; /* Time stands still, and every client reads all that it is sent. */

    karst_buffer series[CLI_SERIES];
    uint64_t tiles, bytes, digs, losses, probes, holes, underfoot_missing, selections,
        selection_nanoseconds, checked_tiles, pixel_count, pixels_over_error;
    karst_buffer pixels, stretches; /* These belong to screen.c. */
} cli_run;

enum {
    CLI_CAMERAS = 128,
    CLI_SKY_DEPTH = 1024 /* The ground is looked for this many voxels down from the sky. */
};

typedef struct cli_player {
    cli_route route;
    karst_client_def client; /* It names the server, or the player's own hybrid instance. */
    karst_local *hybrid;     /* The player owns this, unless it is NULL. */
    karst_stream *stream;
    uint64_t salt;
    double start[3], heading, eye[3];
    double sky; /* This is the height of its strate's top, or NaN if that is closed. */
    double joined, next_update, next_read;
    uint64_t first_focus, jumps, selections, selection_nanoseconds;
    bool was_ready, was_complete;
    uint64_t last_focus, complete_focus, revision;
    bool is_current; /* Its last batch was about its last focus, and left nothing waiting. */
    /* The player's last cameras, without looking ahead, tell since when a tile was wanted. */
    struct cli_camera {
        karst_lod_rules rules;
        double time;
        uint64_t focus;
    } cameras[CLI_CAMERAS];
    uint32_t camera_count, waiting;
} cli_player;

/* This lowers a place onto the generated ground, unless it is in rock, or more than `depth` voxels
 * above. It returns whether it did. */
bool cli_drop_to_ground(const cli_run *run, double place[3], int32_t depth);

/* This moves the player if that is due, and takes what has come. `*busy` is set if anything had. */
karst_status cli_player_step(cli_run *run, cli_player *player, bool *busy);
void cli_player_free(cli_player *player);

/* ---- digger.c ---- */

enum {
    CLI_DIGS_IN_FLIGHT = 256
};

typedef struct cli_dig {
    karst_stroke2 stroke;
    /* It holds the dig's time and number, and the run's name. It is empty once acknowledged. */
    char id[80];
} cli_dig;

typedef struct cli_digger {
    /* The digs take these connections in turn. There is one, or one for each hybrid player. */
    karst_reconnector *connections;
    size_t connection_count;
    uint64_t count, next_to_send;
    uint64_t first_revision, last_revision; /* The acknowledged digs span these revisions. */
    cli_dig digs[CLI_DIGS_IN_FLIGHT];       /* They form a ring, which is indexed by number. */
} cli_digger;

/* This adds a dig under the player's feet. It returns false while too many are unanswered. */
bool cli_digger_add(const cli_run *run, cli_digger *digger, const cli_player *player);
karst_status cli_digger_step(cli_run *run, cli_digger *digger);

/* This returns false for an edit that is not this run's. */
bool cli_read_dig_id(const cli_run *run, const char *id, double *time, uint64_t *number);

/* ---- check.c ---- */

/* This checks that the history has each dig once. */
karst_status cli_check_digs(cli_run *run, const cli_digger *digger);
karst_status cli_check_tiles(cli_run *run, const cli_player *player);

/* ---- screen.c ---- */

/* This notes what the player is shown along the rays of a few random pixels. */
void cli_screen_sample(cli_run *run, const cli_player *player, const karst_lod_rules *rules);

/* This finds the ground on each such ray, and counts the pixels. It takes long, so it comes after
 * the run. */
karst_status cli_screen_count(cli_run *run);

/* ---- figures.c ---- */

karst_status cli_load_report(cli_call *call, cli_run *run);

#endif
