/* A client whose files have been uploaded lists their hashes, so that its layout need not change:
 * "island.png:HASH,rock.glb@96:HASH". A file that the layout gives a resolution has that after an
 * '@', since it makes another asset. */
#ifndef KARST_RUNTIME_LAYOUT_ASSET_LIST_H
#define KARST_RUNTIME_LAYOUT_ASSET_LIST_H

#include "runtime/layout/asset_source.h"

/* The source borrows the list, and opens no file. */
karst_asset_source karst_asset_list_source(const char *list);

#endif
