/* The parts that edits replace: of one edit as it is baked, of a group on its way to the disk, or
 * of all since the last checkpoint. */
#ifndef KARST_RUNTIME_WORLDS_DELTA_H
#define KARST_RUNTIME_WORLDS_DELTA_H

#include "runtime/worlds/cursor.h"

typedef struct karstd_replacement {
    karstd_place place;
    karstd_entry by_place;
    karstd_link link;
    karstd_edit_node *before, *after; /* Both are held, and either may be NULL. */
    uint64_t revision;                /* Once kept: none after this has changed the place. */
    karst_buffer children;            /* Of an index that is being made. */
} karstd_replacement;

typedef struct karstd_delta {
    karstd_edit_cache *cache;
    karstd_table by_place;
    karstd_link replacements; /* Children come before their parents. */
    size_t bytes;             /* Of the parts `after`. */
} karstd_delta;

void karstd_delta_init(karstd_delta *delta, karstd_edit_cache *cache);
void karstd_delta_free(karstd_delta *delta);

/* Lets go of all. Parts that were `stored` stay in the cache. */
void karstd_delta_clear(karstd_delta *delta, bool stored);

/* Bakes strokes over the cursor's revision into empty changes, and returns the new digest. */
uint64_t karstd_delta_bake(karstd_delta *delta, karstd_cursor *cursor, const karst_plan *plan,
                           karst_scratch *scratch, const karst_stroke *strokes, uint32_t count,
                           bool counting, karst_outcome *outcome);

/* Moves later changes onto earlier ones. */
void karstd_delta_merge(karstd_delta *earlier, karstd_delta *later);

/* Hands the parts `before` to the world's versions, as replaced by `revision`. */
void karstd_delta_retire(karstd_delta *delta, karstd_versions *versions, uint64_t revision);

#endif
