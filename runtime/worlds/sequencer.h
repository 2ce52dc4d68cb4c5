/* A world's edit lane: it bakes edits, counts their yield, appends them to the log, and now and
 * then writes a checkpoint. Only the keeper's thread uses one. */
#ifndef KARST_RUNTIME_WORLDS_SEQUENCER_H
#define KARST_RUNTIME_WORLDS_SEQUENCER_H

#include "runtime/store/edit_store.h"
#include "runtime/worlds/changes.h"
#include "runtime/worlds/world.h"

/* What all lanes work with. */
typedef struct karstd_workshop {
    karstd_parts *parts;
    karstd_shelf shelf;
    karst_scratch *scratch;
    karstd_changes draft;
    size_t held_bytes; /* Of parts that are in no checkpoint yet. */
} karstd_workshop;

typedef struct karstd_edit_lane {
    karstd_workshop *shop;
    karstd_world *world;
    karstd_link in_keeper, in_round;
    karstd_head head, stored_head; /* With and without the group. */
    karstd_records group;          /* Baked, and not yet on disk. */
    karstd_changes grouped, unsaved;
    uint64_t checkpoint;
    uint64_t replay_nanoseconds; /* About what a restart would spend on the edits after it. */

    /* With a shared database. */
    uint32_t checked_on; /* The connection on which its history was last found to be there. */
    bool is_stale;       /* It cannot follow the database, and is to be opened anew. */
    bool is_unwanted;    /* A temporary world that could not be deleted yet. */
} karstd_edit_lane;

/* A lane at its world's checkpoint. `*last` is the revision that it has to catch up to. NULL on
 * failure. */
karstd_edit_lane *karstd_lane_open(karstd_workshop *shop, karstd_world *world, uint64_t *last,
                                   karst_problem *problem);
void karstd_lane_free(karstd_edit_lane *lane);

/* Bakes some of the stored edits up to `last` into the group. */
karst_status karstd_lane_replay(karstd_edit_lane *lane, uint64_t last, karst_problem *problem);

/* Bakes a checked edit into the group, unless it is a dry run or a repeat. Either way `*record` is
 * a new reference to its answer. */
karst_status karstd_lane_edit(karstd_edit_lane *lane, const karst_edit_request *edit,
                              karstd_record **record, bool *repeated, karst_problem *problem);

/* The group is on disk. The caller gets its records. */
karstd_records karstd_lane_keep_group(karstd_edit_lane *lane);
void karstd_lane_drop_group(karstd_edit_lane *lane);

/* With no group. KARST_ERR_CONFLICT says that it must first catch up with the other nodes. */
karst_status karstd_lane_checkpoint(karstd_edit_lane *lane, karst_problem *problem);

#endif
