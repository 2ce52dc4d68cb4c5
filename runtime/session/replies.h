/* These functions build each kind of reply from the runtime's own types, and add it to an
 * output. */
#ifndef KARST_RUNTIME_SESSION_REPLIES_H
#define KARST_RUNTIME_SESSION_REPLIES_H

#include "runtime/runtime.h"
#include "runtime/session/output.h"

/* protobuf-c's messages have no const, but packing only reads them: hence the casts around this. */
#define KARSTD_REPLY(request_id, CASE, field, body)                                      \
    (&(Karst__V1__Reply){.base = PROTOBUF_C_MESSAGE_INIT(&karst__v1__reply__descriptor), \
                         .id = (request_id),                                             \
                         .body_case = KARST__V1__REPLY__BODY_##CASE,                     \
                         .field = (body)})

void karstd_reply_error(karstd_output *output, uint64_t id, const karst_problem *problem);
void karstd_reply_welcome(karstd_output *output, uint64_t id, uint32_t protocol,
                          const karstd_settings *settings);
void karstd_reply_pong(karstd_output *output, uint64_t id);
void karstd_reply_done(karstd_output *output, uint64_t id);
/* `made` is the outcome of the change that gave the world, or NULL. */
void karstd_reply_world(karstd_output *output, uint64_t id, const karstd_world *world,
                        const karstd_outcome *made, bool withheld);

void karstd_reply_protection(karstd_output *output, uint64_t id, const karstd_world *world);

/* Lists the worlds that the caller may read. */
void karstd_reply_worlds(karstd_output *output, uint64_t id, const karst_buffer *all,
                         const karstd_runtime *runtime, const karstd_caller *caller);

/* This answers one entry of a batch, with a tile or else with a problem. */
typedef struct karstd_answer {
    uint32_t index;
    karst_tile_key key;
    karstd_tile *tile;
    uint64_t revision;
    bool unchanged;
    const karst_problem *problem;
    uint32_t skirts;
    bool bare; /* Only the state is sent. */
} karstd_answer;

void karstd_reply_tile(karstd_output *output, uint64_t id, const karstd_answer *answer);

#endif
