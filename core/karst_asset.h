/* libkarst-core: assets, which are the large data that a recipe names by hash.
 *
 * An asset is a height map, a mesh or a list of places, converted once to canonical integers.
 * docs/formats.md gives its bytes. The core borrows them, at any alignment, and never changes them.
 */
#ifndef KARST_ASSET_H
#define KARST_ASSET_H

#include "karst_core.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    KARST_ASSET_HASH_SIZE = 16,
    KARST_ASSETS_MAX = 64,          /* A recipe may name this many. */
    KARST_ASSET_BYTES_MAX = 1 << 28 /* No asset has more bytes. */
};

typedef int32_t karst_asset_kind;
enum {
    KARST_ASSET_IMAGE = 1,
    KARST_ASSET_MESH,
    KARST_ASSET_PLACES
};

/* It gives "image", "mesh" or "places", and NULL for any other number. */
KARST_API const char *karst_asset_kind_name(karst_asset_kind kind);

typedef struct karst_asset {
    uint8_t hash[KARST_ASSET_HASH_SIZE]; /* It is BLAKE2b-128 of the bytes. */
    karst_asset_kind kind;
    const void *bytes;
    size_t size;
} karst_asset;

/* It sets the hash and kind of each asset that a recipe names, and leaves their bytes NULL. It
 * returns how many they are, or -1 if the recipe is not valid. */
KARST_API int32_t karst_recipe_assets(const void *recipe, size_t recipe_size,
                                      karst_asset assets[KARST_ASSETS_MAX]);

/* It gives the kind of a valid asset, and 0 for any other bytes, all of which are safe. It reads
 * them all, so call it once for an asset and not for each plan. The core checks no hashes. */
KARST_API karst_asset_kind karst_asset_check(const void *bytes, size_t size);

/* It is karst_plan_init for a recipe that may name assets. They may come in any order and among
 * others, must have passed karst_asset_check, and their bytes must outlive the plan. If one is
 * missing, it fails with KARST_ERR_NO_ASSET, as karst_plan_init does for every such recipe. */
KARST_API karst_status karst_plan_init_with_assets(void *memory, size_t size, uint64_t seed,
                                                   const void *recipe, size_t recipe_size,
                                                   const karst_asset *assets, int32_t asset_count,
                                                   const karst_plan **plan);

/* It guesses how long that call may take on a desktop processor, so that a caller can move the slow
 * ones to another thread. It errs on the long side. */
KARST_API uint32_t karst_plan_microseconds(const void *recipe, size_t recipe_size,
                                           const karst_asset *assets, int32_t asset_count);

/* Some faults of a stamp or a spline show only with the seed and the assets. */
typedef struct karst_plan_fault {
    const char *message;         /* It is static. */
    const char *strate;          /* This names a spline's strate, and is NULL for a stamp. */
    int32_t number;              /* It counts the strate's splines, or the stamps, from 1. */
    const uint8_t *missing_hash; /* After KARST_ERR_NO_ASSET only this is set, to that asset's. */
} karst_plan_fault;

/* Making a plan then fails with KARST_ERR_OUT_OF_RANGE. After that or KARST_ERR_NO_ASSET, this
 * finds the fault in that call's memory, where it lives. */
KARST_API const karst_plan_fault *karst_plan_fault_in(void *memory);

/* It gives the first thing that came out otherwise than the layout asks, or no message. That is no
 * fault, so that a layout works with every seed. */
KARST_API karst_plan_fault karst_plan_warning(const karst_plan *plan);

#ifdef __cplusplus
}
#endif

#endif
