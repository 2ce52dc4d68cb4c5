/* These are the edits that a view's client has yet to see: where they changed the ground, and the
 * records that it is to get as events. A zeroed set is empty. */
#ifndef KARST_RUNTIME_VIEWS_UNSEEN_H
#define KARST_RUNTIME_VIEWS_UNSEEN_H

#include "runtime/worlds/world.h"

enum {
    KARSTD_CHANGES_MAX = 32,
    KARSTD_EVENTS_MAX = 256
};

typedef struct karstd_unseen_edits {
    /* Past the limit, these boxes are joined. */
    karstd_changed_box boxes[KARSTD_CHANGES_MAX];
    uint32_t box_count;
    /* These edits have strokes far apart, and count stroke by stroke instead. */
    karstd_records scattered;
    size_t stroke_count;

    karstd_records events;
    size_t event_bytes;
    /* This many more did not fit, all of them later than `missed_after`. */
    uint32_t missed;
    uint64_t missed_after;
} karstd_unseen_edits;

/* This leaves the set empty. */
void karstd_unseen_free(karstd_unseen_edits *edits);

static inline bool karstd_unseen_has_changes(const karstd_unseen_edits *edits)
{
    return edits->box_count > 0 || edits->stroke_count > 0;
}

void karstd_unseen_add_box(karstd_unseen_edits *edits, karstd_changed_box changed);

/* Both take an edit that has changed something. */
void karstd_unseen_add_edit(karstd_unseen_edits *edits, karstd_record *record);
void karstd_unseen_add_event(karstd_unseen_edits *edits, karstd_record *record);

/* A box that reaches a tile's descendant reaches the tile too. */
bool karstd_box_reaches(const karstd_changed_box *box, karst_tile_key key);
bool karstd_unseen_reach(const karstd_unseen_edits *edits, karst_tile_key key);

/* Appends a karstd_changed_box for each change. Returns false if there is no memory. */
bool karstd_unseen_list(const karstd_unseen_edits *edits, karst_buffer *boxes);

#endif
