/* These functions judge what a world's edits are worth on another terrain: whether their bricks
 * hold as they are, and otherwise what each edit becomes. Any thread may call them. */
#ifndef KARST_RUNTIME_WORLDS_OLD_EDITS_H
#define KARST_RUNTIME_WORLDS_OLD_EDITS_H

#include "core/karst_recipe.h"
#include "proto/terrain.h"
#include "proto/values.h"
#include "runtime/store/record.h"

/* These are the edits that a fork must make again. */
typedef struct karstd_old_edits {
    uint64_t world, last_revision;             /* The first is the source's number. */
    karst_palette palette;                     /* This is the source's. */
    char draft_name[KARST_WORLD_NAME_MAX + 1]; /* They are made in this temporary world. */
} karstd_old_edits;

/* Fills in the palette of an old recipe, and tells whether a terrain has the same ground, so that
 * any edit gives the same bricks and the same record on both. That allows only other colours.
 * Props count as ground, since bricks hold which of them edits have removed. */
karst_status karstd_compare_ground(uint64_t seed, karst_bytes recipe, const karst_terrain *terrain,
                                   karst_palette *palette, bool *is_same, karst_problem *problem);

/* Tells whether a plan lacks a material of the old palette. */
bool karstd_old_edits_may_not_fit(const karstd_old_edits *old, const karst_plan *plan);

/* Fills an empty request with an old edit, under the plan's ids for its materials. It leaves out
 * the patch, which fits only the old ground. The caller frees the request, after a failure too. */
karst_status karstd_old_edit_translate(const karstd_old_edits *old, const karstd_record *record,
                                       const karst_plan *plan, karst_edit_request *edit,
                                       karst_problem *problem);

#endif
