/* The writer hands back a change whose terrain lacks assets, or is costly to build. The *preparer*
 * has the loader do those steps one by one, and then gives the change to the writer again. Only the
 * loop's thread may call these functions. */
#ifndef KARST_RUNTIME_WORLDS_PREPARER_H
#define KARST_RUNTIME_WORLDS_PREPARER_H

#include "runtime/worlds/write_queue.h"

typedef struct karstd_preparer {
    /* The owner sets these, which it keeps. */
    karstd_asset_loader *loader;
    karstd_write_queue *queue;
    karstd_metrics *metrics;
    karstd_worlds *worlds; /* The two functions get this. */
    /* This unloads idle worlds that have assets, and returns false if there are none. */
    bool (*make_room)(karstd_worlds *worlds);
    /* This takes a change back after each step. It then lacks its terrain still, or has failed. */
    void (*on_step)(karstd_worlds *worlds, karstd_change *change);

    karstd_link waiting; /* These changes wait for the loader. The owner initializes the list. */
} karstd_preparer;

/* Takes over a change, and starts the next thing that its terrain lacks. */
void karstd_preparer_step(karstd_preparer *self, karstd_change *change);

/* Returns false unless the change was waiting here. It is then the caller's. */
bool karstd_preparer_withdraw(karstd_preparer *self, karstd_change *change);

/* Frees the changes that wait, without answering them. */
void karstd_preparer_stop(karstd_preparer *self);

#endif
