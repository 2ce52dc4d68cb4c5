/* A fork that names a terrain is first tried as a fork that shares its source's bricks. If the
 * ground differs, the writer makes a temporary world of the new terrain in its place. A *remaking*
 * then sends that world the source's edits, a few at a time, as any client would. At the end it
 * forks that world under the wanted name, and deletes it. So the fork appears whole or not at all,
 * and what a killed server leaves is a temporary world, which the next start deletes.
 *
 * Only the loop's thread may call these functions. */
#ifndef KARST_RUNTIME_WORLDS_REMAKING_H
#define KARST_RUNTIME_WORLDS_REMAKING_H

#include "runtime/worlds/worlds.h"

/* Forks a world under the definition's terrain or seed. The payer, which may be NULL, is charged
 * the time that baking takes. The change ends, or is abandoned, as those of worlds.h are. */
karstd_change *karstd_remaking_start(karstd_worlds *worlds, const karstd_world_def *def,
                                     struct karstd_account *payer, karstd_change_done *done,
                                     void *owner);

/* karstd_worlds_abandon calls this, which frees the change. */
void karstd_remaking_abandon(karstd_change *change);

#endif
