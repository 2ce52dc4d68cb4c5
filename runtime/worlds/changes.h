/* The parts that edits replace: of one edit as it is baked, of a group on its way to the disk, or
 * of all since the last checkpoint. */
#ifndef KARST_RUNTIME_WORLDS_CHANGES_H
#define KARST_RUNTIME_WORLDS_CHANGES_H

#include "runtime/worlds/cursor.h"

typedef struct karstd_swap {
    karstd_place place;
    karstd_entry by_place;
    karstd_link link;
    karstd_part *before, *after; /* Both are held, and either may be NULL. */
    uint64_t revision;           /* Once kept: none after this has changed the place. */
    karst_buffer children;       /* Of an index that is being made. */
} karstd_swap;

typedef struct karstd_changes {
    karstd_parts *parts;
    karstd_table by_place;
    karstd_link swaps; /* Children come before their parents. */
    size_t bytes;      /* Of the parts `after`. */
} karstd_changes;

void karstd_changes_init(karstd_changes *changes, karstd_parts *parts);
void karstd_changes_free(karstd_changes *changes);

/* Lets go of all. Parts that were `stored` stay in the cache. */
void karstd_changes_clear(karstd_changes *changes, bool stored);

/* Bakes strokes over the cursor's revision into empty changes, and returns the new digest. */
uint64_t karstd_changes_bake(karstd_changes *changes, karstd_cursor *cursor, const karst_plan *plan,
                             karst_scratch *scratch, const karst_stroke *strokes, uint32_t count,
                             bool counting, karst_outcome *outcome);

/* Moves later changes onto earlier ones. */
void karstd_changes_merge(karstd_changes *earlier, karstd_changes *later);

/* Hands the parts `before` to the world's versions, as replaced by `revision`. */
void karstd_changes_retire(karstd_changes *changes, karstd_versions *versions, uint64_t revision);

#endif
