/* A layout names files, and whoever compiles it says which assets those are. */
#ifndef KARST_RUNTIME_LAYOUT_ASSET_SOURCE_H
#define KARST_RUNTIME_LAYOUT_ASSET_SOURCE_H

#include "base/problem.h"
#include "core/karst_asset.h"

/* This and a hash in hexadecimal name an asset that needs no file. */
#define KARST_ASSET_PREFIX "asset:"

/* This is how a layout names an asset. */
typedef struct karst_asset_use {
    karst_asset_kind kind;
    const char *name; /* It is the user's text. */
    /* This says what the file itself does not, or is 0: the width of a raw image in pixels, or the
     * cells along a mesh's longest side. */
    int32_t resolution;
} karst_asset_use;

/* A source knows the files that a layout may name. `find` sets the hash or the problem. */
typedef struct karst_asset_source {
    void *context;
    karst_status (*find)(void *context, const karst_asset_use *use,
                         uint8_t hash[KARST_ASSET_HASH_SIZE], karst_problem *problem);
} karst_asset_source;

#endif
