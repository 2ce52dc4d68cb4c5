/* What passes between the loop and the keeper's thread. */
#ifndef KARST_RUNTIME_WORLDS_CHANGE_H
#define KARST_RUNTIME_WORLDS_CHANGE_H

#include "runtime/worlds/worlds.h"

typedef enum karstd_change_kind {
    KARSTD_CREATE,
    KARSTD_DELETE,
    KARSTD_EDIT,
    KARSTD_REFRESH, /* It is done once all that other nodes had written before is known here. */
    KARSTD_ADVANCE  /* From the keeper: these records are on disk. It comes before their replies. */
} karstd_change_kind;

struct karstd_change {
    karstd_link link; /* With `begun`, under the keeper's lock. */
    bool begun;
    karstd_change_kind kind;
    bool is_foreign;      /* From the keeper: another node made or deleted the world. */
    karstd_world_def def; /* Points into `copies`. Of a deletion, the name. */
    /* An edit's, and a deletion's if only that very one is meant: retained. An advance's: not. */
    karstd_world *world;
    karst_edit_request edit;

    karstd_outcome outcome; /* Its record is retained. */
    karstd_world *created;
    karstd_records records;

    karstd_change_done *done; /* Loop thread only. NULL once abandoned. */
    void *owner;
    char copies[];
};

#endif
