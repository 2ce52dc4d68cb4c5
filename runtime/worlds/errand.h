/* Work for a worker that is not a tile. It takes its turn among its client's tiles, and its reply
 * comes back as the bytes of a karstd_tile that is never cached. */
#ifndef KARST_RUNTIME_WORLDS_ERRAND_H
#define KARST_RUNTIME_WORLDS_ERRAND_H

#include "base/buffer.h"
#include "proto/codec.h"
#include "proto/terrain.h"
#include "runtime/worlds/cursor.h"

/* The world as an errand finds it. */
typedef struct karstd_errand_view {
    const karst_terrain *terrain; /* Its plan has the edits. */
    uint64_t revision;
    karstd_cursor *cursor;
    karst_codec *codec;
} karstd_errand_view;

typedef struct karstd_errand karstd_errand;
struct karstd_errand {
    /* On a worker. Appends the whole reply, in the form that its transport sends. */
    karst_status (*run)(karstd_errand *errand, const karstd_errand_view *view, karst_buffer *reply,
                        karst_problem *problem);
    /* On the loop, whether it ran or not. */
    void (*release)(karstd_errand *errand);
};

#endif
