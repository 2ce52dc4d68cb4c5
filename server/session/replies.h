/* Each kind of reply, built from the server's own types and added to an output. */
#ifndef KARSTD_SESSION_REPLIES_H
#define KARSTD_SESSION_REPLIES_H

#include "server/config.h"
#include "server/session/output.h"
#include "server/worlds/world.h"

void karstd_reply_error(karstd_output *output, uint64_t id, const karst_problem *problem);
void karstd_reply_welcome(karstd_output *output, uint64_t id, const karstd_config *config);
void karstd_reply_pong(karstd_output *output, uint64_t id);
void karstd_reply_done(karstd_output *output, uint64_t id);
void karstd_reply_world(karstd_output *output, uint64_t id, const karstd_world *world,
                        bool created);
void karstd_reply_worlds(karstd_output *output, uint64_t id, karstd_world *const *worlds,
                         size_t count);

/* The answer to one entry of a batch: a tile, or else a problem. */
typedef struct karstd_answer {
    uint32_t index;
    karst_tile_key key;
    karstd_tile *tile;
    uint64_t revision;
    bool unchanged;
    const karst_problem *problem;
} karstd_answer;

void karstd_reply_tile(karstd_output *output, uint64_t id, const karstd_answer *answer);

#endif
