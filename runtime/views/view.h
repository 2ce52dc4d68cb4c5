/* A view keeps one client supplied with the tiles around its camera or anchors.
 *
 * Selection compares the tree of shown tiles with the rules, and queues a *step* wherever they
 * differ. A started step is a *swap*: its tiles are fetched, and it changes the tree only once all
 * are there. Edits come in *rounds*. A round fetches every shown tile that its edits reach, and
 * again every swap that they reach, all at one revision, and is shown whole. */
#ifndef KARST_RUNTIME_VIEWS_VIEW_H
#define KARST_RUNTIME_VIEWS_VIEW_H

#include "base/bytes.h"
#include "runtime/jobs/quotas.h"
#include "runtime/views/occupancy.h"
#include "runtime/views/unseen.h"
#include "runtime/views/walk.h"
#include "runtime/worlds/tiles.h"

typedef enum karstd_step_kind {
    KARSTD_FILL,  /* An empty leaf gets its tile. */
    KARSTD_SPLIT, /* A shown tile is replaced by its children. */
    KARSTD_MERGE, /* All under a tile is replaced by that tile. */
    KARSTD_REFRESH
} karstd_step_kind;

typedef struct karstd_step {
    karst_tile_key key;
    float weight;
    uint8_t kind;
    bool underfoot;
} karstd_step;

typedef struct karstd_fetch {
    karstd_tile_request request;
    struct karstd_swap *swap;
    karstd_tile *tile; /* It is retained. A refresh keeps only the tiles that have changed. */
} karstd_fetch;

/* Returns what a tree's node has as the hash of that tile. */
static inline uint64_t karstd_shown_hash(const karstd_tile *tile)
{
    return tile->head.state == KARST_TILE_AIR ? 0 : karst_load64(tile->head.hash);
}

typedef struct karstd_swap {
    struct karstd_view *view;
    karstd_link link;
    karstd_step step;
    enum {
        KARSTD_DEFERRED, /* It waits until the edits that reach it have had their round. */
        KARSTD_RUNNING,
        KARSTD_IN_ROUND
    } state;
    bool wanted; /* The last selection still asked for it. */
    uint32_t count, asked, missing;
    uint64_t run_at;       /* Its first tiles were asked for at this uv_now. */
    size_t retired_before; /* karstd_versions_retired gave this then. */
    karstd_fetch fetches[];
} karstd_swap;

/* The session that owns a view gives it these. */
typedef struct karstd_view_host {
    uv_loop_t *loop;
    karstd_env *env;
    karstd_tiles *tiles;
    karstd_client *client;
    void (*wake)(void *context); /* The view calls this when karstd_view_fill may have work. */
    void *context;
    karstd_quota *quota; /* It may be NULL. */
    uint32_t protocol;   /* Edits are sent as this version has them. */
    /* This is called for each that still waits for a report when the view is freed. */
    void (*refuse_report)(karstd_link *reporter, const karst_problem *problem);
    karstd_pool *pool; /* Only occlusion needs these two. */
    karstd_occupancy_cache *occupancy;
} karstd_view_host;

/* This is one tile of a batch. */
typedef struct karstd_view_tile {
    karst_tile_key key;
    karstd_tile *tile;
    uint64_t revision;
    uint32_t skirts;
    bool is_air; /* The client needs only its state. */
} karstd_view_tile;

/* A view's batches go to a sink. Each batch is its tiles, and then the message that ends it. */
typedef struct karstd_view_sink karstd_view_sink;
struct karstd_view_sink {
    void (*add_tile)(karstd_view_sink *sink, const karstd_view_tile *tile);
    void (*end_batch)(karstd_view_sink *sink, Karst__V1__Batch *batch);
    void (*add_report)(karstd_view_sink *sink, karstd_link *reporter,
                       Karst__V1__ViewReport *report);
    size_t size; /* The functions keep this up to date, as the bytes that are to be sent. */
};

/* A selection may take several turns. Nothing else changes the tree or the rules meanwhile. */
typedef struct karstd_selection {
    bool is_under_way;
    uint32_t planted; /* The roots of this many anchors, or of the one camera, are there. */
    size_t next_root;
    karstd_walk walk;
    uint64_t nanoseconds;
} karstd_selection;

/* A move that comes during a selection or a report waits until that has led to a batch. Starting
 * again instead would starve a view that keeps moving. Only the latest move is kept. */
typedef struct karstd_move {
    uint64_t focus;
    Karst__V1__Camera camera;
    karst_lod_rules rules; /* They have checked the camera, or hold the anchors. */
} karstd_move;

typedef struct karstd_view {
    karstd_view_host host;
    karstd_world *world;
    uint64_t focus; /* This is the id of the request that last moved it. */
    karst_lod_rules rules;
    karstd_tree tree;
    double event_radius;
    int32_t prop_lods; /* Tiles of this many LODs come with their props. */
    uint16_t options;  /* Tiles of every LOD have these bits of KARST_WITH_.... */
    karst_problem failure;

    karst_buffer steps; /* This is a heap of karstd_step, with the most pressing first. */
    bool needs_selection, is_shedding;
    karstd_selection selection;
    struct karstd_occlusion *occlusion; /* This is NULL unless the camera asks for it. */
    bool is_unsurveyed; /* What is occluded is not known yet, so no such tile is fetched. */
    karstd_move *move;  /* This is NULL unless one waits. */
    /* These wait for reports. The later ones came after the waiting move, or the report's start. */
    karstd_link reporters, later_reporters;
    struct karstd_report *report; /* While one is under way, the tree and the rules stay. */
    uint32_t selections;
    uint64_t selection_nanoseconds;
    karstd_link swaps;
    uint32_t swap_count, fetch_count;
    size_t charged; /* The quota counts this many bytes for the swaps and their tiles. */

    karstd_head shown_head, round_head, known_head;
    karstd_unseen_edits round, later;
    bool in_round;
    /* A large refresh takes several turns to ask for its tiles. Until it has, this points to it,
     * and the reader keeps its revision. */
    karstd_swap *asking;
    karstd_reader reader;
    /* The tiles that the client held may be stale, until the first round ends. */
    bool is_unchecked;

    uint64_t window, unpaid;
    /* The last batch told the client these. */
    uint64_t told_focus;
    bool told_ready, told_complete;
} karstd_view;

/* ---- view.c ---- */

/* The caller then gives it a camera or anchors, with karstd_view_move. It returns NULL if there is
 * no memory. */
karstd_view *karstd_view_new(const karstd_view_host *host, karstd_world *world);
void karstd_view_free(karstd_view *view);

/* Starts from the tiles that the client holds. */
karst_status karstd_view_resume(karstd_view *view, const Karst__V1__HeldTiles *held,
                                karst_problem *problem);

/* The owner calls this each time that the world advances. */
void karstd_view_note_edits(karstd_view *view, const karstd_news *news);

/* Adds batches until the sink has `budget` bytes, or all must wait. The caller then looks at
 * `failure`. Once uv_hrtime has reached `turn_end`, it stops after its next step, and wakes its
 * host if there may be more. */
void karstd_view_fill(karstd_view *view, karstd_view_sink *sink, size_t budget, uint64_t turn_end);

/* ---- select.c ---- */

/* Takes a camera or anchors, and NULL for the other. `focus` is the id of the request. */
karst_status karstd_view_move(karstd_view *view, uint64_t focus, const Karst__V1__Camera *camera,
                              const Karst__V1__Anchors *anchors, karst_problem *problem);

/* Makes the move that waits, and returns false if none does. No selection may be under way. */
bool karstd_view_make_waiting_move(karstd_view *view);

/* Selects if that is due: after a move, or to keep within the budget. That can take many
 * passes, and it returns false if the turn ends before the last is through. Even then it has
 * looked at a few hundred tiles. */
bool karstd_view_select(karstd_view *view, uint64_t turn_end);

/* Queues the steps under a tile that was just swapped. */
void karstd_view_select_under(karstd_view *view, karst_tile_key key);

bool karstd_view_is_over_budget(const karstd_view *view);

/* Returns NULL if no step is queued. */
const karstd_step *karstd_view_next_step(const karstd_view *view);
void karstd_view_pop_step(karstd_view *view);

/* ---- occlusion.c. Each does nothing for a view without occlusion. ---- */

/* Follows the rules' new camera, which may turn occlusion on or off. */
void karstd_occlusion_note_move(karstd_view *view);

/* Has the next survey look at a place where the ground has changed, if that may be seen. */
void karstd_occlusion_note_change(karstd_view *view, const karst_region *region);

/* Starts a survey if one is due, and none is under way. */
void karstd_occlusion_start(karstd_view *view);

/* Makes a selection due if a survey has found something. No selection may be under way. */
void karstd_occlusion_take_news(karstd_view *view);

/* Tells whether a survey is due, under way, or yet to be selected for. */
bool karstd_occlusion_is_busy(const karstd_view *view);

void karstd_occlusion_stop(karstd_view *view);

/* ---- report.c ---- */

/* The link comes back through the sink's `add_report`, once the latest move is selected for, or
 * through the host's `refuse_report`. Its owner may also remove it. */
void karstd_view_ask_for_report(karstd_view *view, karstd_link *reporter);

/* Gives the first of the reporters its report. Returns false if the turn ends before that. */
bool karstd_view_report(karstd_view *view, karstd_view_sink *sink, uint64_t turn_end);

void karstd_view_drop_report(karstd_view *view);

/* ---- swaps.c ---- */

void karstd_swap_free(karstd_swap *swap);

/* Starts a round if edits wait, and then as many steps as may run at once. */
void karstd_swaps_start(karstd_view *view);

/* Asks for more tiles of the refresh that is `asking`, if there is one. Returns false if the turn
 * ends before the last. */
bool karstd_swaps_ask(karstd_view *view, uint64_t turn_end);

/* Releases a fetch's tile, if it has one. */
void karstd_fetch_drop(karstd_fetch *fetch);

/* A tile that waits for a worker keeps its revision, and so all that was replaced since, in memory.
 * This fails the view if it has waited long while that memory is short. */
void karstd_swaps_review(karstd_view *view);

/* Uses the blocks of every tile that is shown or on its way, so that a mirror keeps them. */
void karstd_swaps_mark_shown(const karstd_view *view);

/* Tells whether a round is under way, and all of its tiles are there. */
bool karstd_round_is_finished(const karstd_view *view);

#endif
