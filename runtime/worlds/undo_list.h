/* An undo list says which edits an undo must replay, and which of those to leave out of the result.
 *
 * It is made in two walks back through the log. The first finds the *targets*, which are the edits
 * that the undo takes back, and the bricks that they reach. The second lists every edit that bears
 * on those bricks. Both heed the earlier undos that still stand, so that what one has taken back
 * stays so. */
#ifndef KARST_RUNTIME_WORLDS_UNDO_LIST_H
#define KARST_RUNTIME_WORLDS_UNDO_LIST_H

#include "runtime/store/record.h"
#include "runtime/worlds/brick_set.h"
#include "runtime/worlds/patch.h"

/* A world's log up to the revision `last` lies in the database, but for these pending records. */
typedef struct karstd_log {
    const karstd_records *pending;
    uint64_t last;
} karstd_log;

/* Appends all the records from `first` to `last`. Returns false if it has failed the slice. */
bool karstd_log_read(const karstd_log *log, const karstd_slice *slice, uint64_t first,
                     uint64_t last, karstd_records *records);

typedef struct karstd_undo_step {
    uint64_t revision;
    bool is_target, is_left_out;
    /* Otherwise it is left out only within these of the list's boxes. */
    size_t first_box, box_count;
} karstd_undo_step;

typedef struct karstd_undo_list {
    /* The undo may change the first bricks. It must replay the second, which include those. */
    karstd_brick_set scope, needed;
    karst_buffer steps; /* It holds karstd_undo_step values, the latest first. */
    karst_buffer boxes; /* It holds karst_region values. */
    karst_region changed;
    uint32_t target_count;
    uint64_t first_chosen;   /* The filter chooses no edit before this revision. */
    uint64_t first_revision; /* The log starts here. */

    /* The rest is the state of the walks. */
    int walks_done;
    uint64_t next; /* This revision comes next. */
    karstd_records page;
    karst_buffer standing; /* It points to the records of the undos that stand. */
    size_t standing_bytes;
    uint64_t volume;
} karstd_undo_list;

void karstd_undo_list_init(karstd_undo_list *list);
void karstd_undo_list_free(karstd_undo_list *list);
size_t karstd_undo_list_bytes(const karstd_undo_list *list);

/* Works on the list while the slice lasts, and tells whether it is complete. */
bool karstd_undo_list_make(karstd_undo_list *list, const karst_edit_request *edit,
                           const karstd_log *log, karstd_slice *slice);

/* Tells whether a stroke's effect on a sample follows from its shape and that sample alone. */
bool karstd_stroke_is_plain(const karst_stroke2 *stroke);

#endif
