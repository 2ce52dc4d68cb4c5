/* A *dent* is a change in the ground that joins no two bodies of air, such as a pit or the end of a
 * shaft. Most digs are dents, and they bring little into sight. */
#ifndef KARST_RUNTIME_VIEWS_DENTS_H
#define KARST_RUNTIME_VIEWS_DENTS_H

#include "runtime/views/lod_rules.h"
#include "runtime/views/occupancy.h"

/* Tells whether the air on the faces of a box, at LOD 0, is all of one piece. A box of more than 29
 * voxels is never taken for a dent. */
bool karstd_is_dent(karstd_occupancy_reader *reader, const karst_bounds *box);

#endif
