/* A hybrid gets a world's assets before it follows the world: from its asset folder, or else from
 * the server. That takes long, so it runs on the loader's thread, over a connection of its own. */
#ifndef KARST_CLIENT_LOCAL_DOWNLOAD_H
#define KARST_CLIENT_LOCAL_DOWNLOAD_H

#include "client-lib/local/upstream.h"
#include "runtime/worlds/asset_loader.h"

/* Loads the assets that the world's recipe names, and ends the wait. They stay loaded only if the
 * caller holds them. */
karst_status karst_download_start(karst_upstream *upstream, const Karst__V1__World *world,
                                  karstd_asset_wait *wait, karst_problem *problem);

#endif
