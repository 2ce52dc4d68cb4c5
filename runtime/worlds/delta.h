/* A delta lists the tree nodes that some edits replace. Those may be the one edit that is being
 * baked, a group on its way to the disk, or all since the last checkpoint. */
#ifndef KARST_RUNTIME_WORLDS_DELTA_H
#define KARST_RUNTIME_WORLDS_DELTA_H

#include "runtime/store/record.h"
#include "runtime/worlds/cursor.h"

typedef struct karstd_replacement {
    karstd_place place;
    karstd_entry by_place;
    karstd_link link;
    karstd_edit_node *before, *after; /* Both are held, and either may be NULL. */
    uint64_t revision;     /* Once it is committed, no later revision has changed the place. */
    karst_buffer children; /* While an index is being made, this holds its karstd_child entries. */
} karstd_replacement;

typedef struct karstd_delta {
    karstd_edit_cache *cache;
    karstd_table by_place;
    karstd_link replacements;   /* Children come before their parents. */
    size_t bytes;               /* The nodes `after` have this many bytes. */
    karstd_removed_props props; /* The last edit that was baked into it removed these. */
} karstd_delta;

void karstd_delta_init(karstd_delta *delta, karstd_edit_cache *cache);
void karstd_delta_free(karstd_delta *delta);

/* Releases every node. If they were `stored`, they stay in the cache. */
void karstd_delta_clear(karstd_delta *delta, bool stored);

/* Bakes strokes over the cursor's revision into a delta that started empty, until the progress
 * pauses. The cursor's status tells of failure. */
void karstd_delta_bake(karstd_delta *delta, karstd_cursor *cursor, const karst_plan *plan,
                       karst_scratch *scratch, const karst_stroke2 *strokes, uint32_t count,
                       bool counting, karst_outcome *outcome, karst_bake_progress *progress);

/* Adds a prop to those that the edit has removed, or else brought back. */
void karstd_delta_note_prop(karstd_delta *delta, karstd_cursor *cursor, const karst_prop *prop,
                            bool is_removed);

/* Returns a brick as the delta leaves it, or NULL. It lasts until it is replaced, or through the
 * cursor's next 64. */
const karst_edit_brick *karstd_delta_brick(karstd_delta *delta, karstd_cursor *cursor,
                                           karst_brick_key key);

/* Puts a brick, and its listing, into such a delta without baking. Either may be NULL. */
void karstd_delta_put(karstd_delta *delta, karstd_cursor *cursor, karst_brick_key key,
                      const karst_edit_brick *brick, const karstd_listing *listing);

/* Follows the last change of a brick. It makes the indexes, and returns the new digest. */
uint64_t karstd_delta_finish(karstd_delta *delta, karstd_cursor *cursor);

/* Forgets the places that have no node, either before or after. */
void karstd_delta_forget_removed(karstd_delta *delta);

/* Moves the later delta's replacements onto the earlier one, and leaves the later one empty. */
void karstd_delta_merge(karstd_delta *earlier, karstd_delta *later);

/* Hands the nodes `before` to the world's versions, as replaced by `revision`. */
void karstd_delta_retire(karstd_delta *delta, karstd_versions *versions, uint64_t revision);

#endif
