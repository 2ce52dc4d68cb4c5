/* A *patch* holds the bricks that an edit has worked out from more than its strokes, as an undo
 * does from the history, and detaching from the rock around them. It is stored with the edit's
 * record, and every replay copies it, so the work is done once and its method is free to change.
 * Patch in karst.proto gives its bytes. */
#ifndef KARST_RUNTIME_WORLDS_PATCH_H
#define KARST_RUNTIME_WORLDS_PATCH_H

#include "proto/codec.h"
#include "runtime/store/protection.h"
#include "runtime/worlds/brick_set.h"
#include "runtime/worlds/delta.h"

enum {
    KARSTD_PATCH_BRICKS = 16384 /* No patch has more. */
};

/* This is what one slice of work on an edit has at hand. */
typedef struct karstd_slice {
    karstd_cursor *cursor; /* It reads the revision before the edit, and has the slice's status. */
    karstd_delta *draft;   /* This is what the edit has changed so far. */
    const karst_plan *plan;
    karst_scratch *scratch;
    const karst_bake_progress *pausing; /* Only its first two members are used. */
    /* These two say what the edit's maker may change. A replay has neither. */
    const karst_edit_restraints *restraints;
    const karstd_protection *protection;
    bool has_worked;
} karstd_slice;

/* Tells whether there is time for one more step, and nothing has failed. A slice has at least one.
 */
bool karstd_slice_goes_on(karstd_slice *slice);

/* Returns a store that reads the ground as the draft leaves it, while the slice lasts. */
karst_brick_store karstd_slice_store(karstd_slice *slice);

/* Fails the slice, unless it has failed already. Each returns false. */
bool karstd_slice_fail(const karstd_slice *slice, karst_status status, const char *format, ...)
    KARST_PRINTF(3, 4);
bool karstd_slice_lacks_memory(const karstd_slice *slice);

/* Each fails the slice and returns false, unless all is well. The first takes what the core
 * returned, and the second the bytes that the edit holds for its work. */
bool karstd_slice_check(const karstd_slice *slice, karst_status status);
bool karstd_slice_may_hold(const karstd_slice *slice, size_t bytes);

/* Fails with KARST_ERR_FORBIDDEN if these voxels are protected, or outside the token's boxes. */
karst_status karstd_slice_check_place(const karstd_slice *slice, const karst_region *voxels,
                                      karst_problem *problem);

/* ---- Making a patch. Both append to its bytes, and return false if they have failed the slice. */

bool karstd_patch_add(karst_buffer *patch, const karstd_slice *slice, const Karst__V1__Patch *part);

/* It adds nothing if the two bricks are equal. */
bool karstd_patch_add_brick(karst_buffer *patch, const karstd_slice *slice, karst_brick_key key,
                            const karst_edit_brick *before, const karst_edit_brick *after);

/* ---- Reading one. Any bytes are safe. ---- */

/* Returns a message for karst_message_free, or NULL and a problem. */
Karst__V1__Patch *karstd_patch_unpack(karst_bytes bytes, karst_problem *problem);

karst_brick_key karstd_patch_key(const Karst__V1__PatchBrick *brick);

/* Rebuilds a brick in `memory`, which has karst_brick_size_max() bytes. It gives NULL where no edit
 * is left, and if it has failed the slice. */
const karst_edit_brick *karstd_patch_brick(const karstd_slice *slice,
                                           const Karst__V1__PatchBrick *brick,
                                           const karst_edit_brick *before, void *memory);

/* This is how far a patch has been copied. It starts zeroed. */
typedef struct karstd_copying {
    size_t bricks_done;
    /* After the last brick, the props that were generated in these are still to be compared. */
    karstd_brick_set *homes;
} karstd_copying;

/* It leaves the copying zeroed. */
void karstd_copying_free(karstd_copying *copying);

/* Copies bricks into the draft while the slice lasts, and tells whether all is done. Unless
 * `outcome` is NULL, it adds their yields and their place to that, and lists the edit's props. */
bool karstd_patch_copy(const Karst__V1__Patch *patch, karstd_slice *slice, karstd_copying *copying,
                       karst_outcome *outcome);

#endif
