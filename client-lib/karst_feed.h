/* A feed keeps a replica up to date from karstd, for peers that make their own tiles.
 *
 * It has a connection of its own, and makes a new one when that is lost. One thread at a time
 * uses it. Other threads may read its replica between that thread's calls. */
#ifndef KARST_FEED_H
#define KARST_FEED_H

#include "karst.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct karst_feed karst_feed;

typedef struct karst_feed_def {
    uint32_t size;
    /* It holds this many zones each way from a focus, at each LOD: at most 8. The default is 2. */
    uint32_t radius;
    const karst_client_def *client; /* It may be NULL. */
    const char *world;
    const char *actor; /* Your own edits are signed with this. */
    uint32_t coarsest_lod, reserved;
} karst_feed_def;

KARST_API karst_status karst_feed_new(const karst_feed_def *def, karst_feed **feed);
KARST_API void karst_feed_free(karst_feed *feed);

/* This sets a newer token. When the old one expires the feed connects again with it, and
 * resumes. */
KARST_API karst_status karst_feed_set_token(karst_feed *feed, const char *token);

/* This tells why the last call failed. It is never NULL. */
KARST_API const char *karst_feed_message(const karst_feed *feed);

/* The replica is NULL before KARST_FEED_OPENED, and good until the next such event. */
KARST_API const karst_replica *karst_feed_replica(const karst_feed *feed);

/* This sets the places whose surroundings the replica should hold: at most 1024. Zones are loaded
 * nearest first, and dropped when left behind. It is cheap while no place crosses into another
 * zone. */
KARST_API karst_status karst_feed_focus(karst_feed *feed, const karst_point *places,
                                        uint32_t count);

/* This shows strokes in the replica at once, and sends them until the server has answered. One
 * KARST_FEED_EDIT or KARST_FEED_REFUSED follows with this `tag`. `tag` and `predicted` may be
 * NULL. The strokes have `stroke_size` bytes each, and all the same rules. */
KARST_API karst_status karst_feed_edit2(karst_feed *feed, const karst_stroke2 *strokes,
                                        size_t stroke_size, uint32_t count, uint64_t *tag,
                                        karst_outcome *predicted);

/* This does the same under rules 1. */
KARST_API karst_status karst_feed_edit(karst_feed *feed, const karst_stroke *strokes,
                                       uint32_t count, uint64_t *tag, karst_outcome *predicted);

/* This is karst_feed_edit2 for an edit whose pieces are to come loose, as with `detach` in
 * karst_edit_def. Only its strokes are predicted. KARST_FEED_DETACHED follows if it is accepted. */
KARST_API karst_status karst_feed_detach(karst_feed *feed, const karst_stroke2 *strokes,
                                         size_t stroke_size, uint32_t count, uint64_t *tag,
                                         karst_outcome *predicted);

/* This sends an undo in turn with the feed's other edits, and ends as they do. It is not predicted.
 */
KARST_API karst_status karst_feed_undo(karst_feed *feed, const karst_edit_filter *filter,
                                       uint64_t *tag);

/* Skip the types that you do not know. */
typedef int32_t karst_feed_event_type;
enum {
    /* There is a new, empty replica: at first, and when the world is no longer the one that was
     * known, as after a restore from a backup, or a trim of edits that the feed had yet to get.
     * Forget every tile. */
    KARST_FEED_OPENED = 1,
    KARST_FEED_LOADED,  /* The replica covers more tiles. */
    KARST_FEED_EDIT,    /* An edit was made, by you or by someone else. */
    KARST_FEED_REFUSED, /* Yours was not, and its prediction is taken back. */
    /* Zones differed from the server's, as they do after an edit that the replica cannot compute.
     * They will be loaded again, and LOADED then has what changed. */
    KARST_FEED_DRIFT,
    KARST_FEED_LOST, /* A connection or the world failed. The feed will try again. */
    /* These are the pieces of your edit with that tag. It comes once, before or after the EDIT. */
    KARST_FEED_DETACHED
};

/* It lives until the next poll or wait. */
typedef struct karst_feed_event {
    karst_feed_event_type type;
    karst_status status; /* REFUSED, DRIFT and LOST have this. */
    const char *message;
    const karst_edit_record *record; /* EDIT has this. Its yields are the server's. */
    uint64_t tag;                    /* This is the tag of your own edit, and otherwise 0. */
    uint32_t missing; /* LOADED counts the zones still to come. At 0, all is there. */
    uint32_t has_changed;
    karst_region changed; /* Remake the tiles that karst_tiles_reached gives for it. */
    const karst_piece *const *detached;
    uint32_t detached_count;
} karst_feed_event;

/* These give the next event, or NULL. The first never blocks; the second sleeps for up to that
 * long. */
KARST_API const karst_feed_event *karst_feed_poll(karst_feed *feed);
KARST_API const karst_feed_event *karst_feed_wait(karst_feed *feed, uint32_t timeout_ms);

#ifdef __cplusplus
}
#endif

#endif
