/* An undo works out its patch from the log, since edits keep no copy of the ground before them.
 *
 * It replays the edits of its list into two sets of bricks. The *actual* ones get every edit, and
 * so end as the world is. The *wanted* ones lack what is left out. Where the two agree, an edit
 * that stays does the same to both. Where they differ, its plain strokes are baked on the wanted
 * ground too, and each voxel that it changed is copied if that has not given the same material. The
 * patch then has the wanted samples wherever they differ from the actual ones. Every LOD goes by
 * these rules, so they agree as they do after strokes. */
#ifndef KARST_RUNTIME_WORLDS_UNDO_H
#define KARST_RUNTIME_WORLDS_UNDO_H

#include "runtime/worlds/undo_list.h"

typedef struct karstd_undo karstd_undo;

karstd_undo *karstd_undo_new(void);

/* Both take NULL. */
void karstd_undo_free(karstd_undo *self);
size_t karstd_undo_bytes(const karstd_undo *self);

/* Works while the slice lasts, and tells whether the patch is complete. */
bool karstd_undo_make(karstd_undo *self, const karst_edit_request *edit, const karstd_log *log,
                      karstd_slice *slice, karst_buffer *patch);

#endif
