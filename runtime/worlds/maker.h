/* These functions are how a worker comes by a tile. */
#ifndef KARST_RUNTIME_WORLDS_MAKER_H
#define KARST_RUNTIME_WORLDS_MAKER_H

#include "runtime/store/disk_cache.h"

typedef struct karstd_maker {
    karst_codec *codec;
    karstd_disk_cache *disk; /* This is NULL if there is no disk cache. */
    karstd_metrics *metrics;
} karstd_maker;

/* Reads a compressed tile from the disk cache, or else generates it and offers it to that cache.
 * Nothing comes of it if `*reading` says, before or after, that the plan's edits could not be
 * read. */
karst_status karstd_maker_obtain(const karstd_maker *maker, const karst_plan *plan,
                                 const karstd_tile_id *id, const karst_status *reading,
                                 karstd_tile **tile);

/* Gives the same content as a zstd tile in another encoding. Without `encode` that is identity. */
karst_status karstd_maker_transcode(const karstd_maker *maker, const karstd_tile *compressed,
                                    karstd_encoding encoding, karstd_encoder *encode,
                                    karstd_tile **tile);

#endif
