/* These are the runtime's limits and sizes. karstd offers each as a setting of the same name. */
#ifndef KARST_RUNTIME_ENV_SETTINGS_H
#define KARST_RUNTIME_ENV_SETTINGS_H

#include <stdbool.h>

#include "base/problem.h"
#include "core/karst_edit.h"

enum {
    KARSTD_WORKERS_MAX = 256
};

/* Each row is X(name, least, most, default, help). */
#define KARSTD_SETTINGS(X)                                                                      \
    X(workers, 0, KARSTD_WORKERS_MAX, 0, "Threads that make tiles. 0 is one per CPU.")          \
    X(memory_cache_mb, 0, 1 << 20, 256,                                                         \
      "MiB of tiles kept in memory. 0 keeps none. Occlusion may take an eighth more, or 4.")    \
    X(disk_cache_mb, 0, 1 << 20, 1024, "MiB that cache.db may grow to. 0 uses no cache.db.")    \
    X(disk_queue_mb, 1, 1024, 8, "MiB of tiles waiting for cache.db. More are not written.")    \
    X(max_worlds, 1, 32768, 1024, "Worlds that may exist.")                                     \
    X(idle_worlds, 0, 32768, 96, "Worlds that stay in memory though nobody is using them.")     \
    X(idle_world_seconds, 1, 86400, 60, "Seconds after which such a world is unloaded anyway.") \
    X(request_kb, 320, 16384, 512, "KiB in one request frame.")                                 \
    X(arena_kb, 512, 1 << 20, 4096, "KiB that one request may take once unpacked.")             \
    X(layout_kb, 1, 256, 256, "KiB in a layout, and in any HTTP body but a file.")              \
    X(asset_file_mb, 1, 512, 256, "MiB in a file that is uploaded over HTTP.")                  \
    X(upload_memory_mb, 1, 1 << 20, 1024, "MiB for all uploads that are under way.")            \
    X(asset_memory_mb, 1, 1 << 20, 2048, "MiB for the assets of all loaded worlds.")            \
    X(asset_keep_seconds, 1, 30 * 86400, 3600,                                                  \
      "Seconds after its upload that an asset is kept though no world uses it.")                \
    X(send_kb, 16, 4096, 256, "KiB of replies gathered for one write to a client.")             \
    X(reply_memory_mb, 32, 1 << 20, 512,                                                        \
      "MiB for all clients' unsent replies, and the old revisions that their requests read.")   \
    X(connection_memory_mb, 1, 1 << 20, 64, "MiB of those for one connection.")                 \
    X(batch_tiles, 1, 8192, 4096, "Tiles in one request.")                                      \
    X(tiles_in_flight, 1, 1 << 20, 16384, "Tiles that one connection may have unanswered.")     \
    X(tiles_at_once, 1, 4096, 64, "Tiles made ahead of a client's reading, per priority.")      \
    X(requests_in_flight, 64, 4096, 256,                                                        \
      "Requests other than for tiles that one connection may have unanswered.")                 \
    X(query_work, 1, UINT32_MAX, 65536,                                                         \
      "Blocks of 16 voxels cubed that one request for queries, props, a manifest or a map may " \
      "sample.")                                                                                \
    X(edit_volume, 1, KARST_EDIT_VOLUME_MAX, 4000000,                                           \
      "Voxels in and around the shapes of one edit. A sphere of radius 64 has 1.8 million.")    \
    X(edit_queue, KARST_STROKES_MAX, 1 << 24, 65536,                                            \
      "Strokes that may wait for the disk, from all clients.")                                  \
    X(edit_cache_mb, 1, 1 << 20, 128, "MiB of edit bricks kept in memory.")                     \
    X(client_work_ms, 1, UINT32_MAX, 20000,                                                     \
      "Milliseconds of the server's work that one client may cause in a minute.")               \
    X(client_edit_volume, 1, UINT32_MAX, 200000000,                                             \
      "Voxels, as edit_volume counts them, that one client may edit in a minute.")              \
    X(max_views, 0, 64, 8, "Views that one connection may have open.")                          \
    X(view_tiles, 1024, 1 << 16, 16384,                                                         \
      "Tiles in one view, air too. Detail is held back beyond that.")                           \
    X(idle_seconds, 1, 86400, 300,                                                              \
      "Seconds that a session may neither send a request nor read a reply.")

#define KARSTD_SETTING_FIELD(name, min, max, fallback, help) uint32_t name;
typedef struct karstd_settings {
    /* The core's kernels use this instruction set. */
    KARSTD_SETTINGS(KARSTD_SETTING_FIELD) karst_isa isa;
    bool skips_compression; /* Tiles are zstd frames of raw blocks. */
} karstd_settings;

/* Returns the table's defaults, with the best instruction set of this processor. */
karstd_settings karstd_settings_default(void);

/* Checks every range, and replaces the values that follow from the machine or from each other. */
karst_status karstd_settings_resolve(karstd_settings *settings, karst_problem *problem);

#endif
