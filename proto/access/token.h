/* Tokens are JWTs signed with Ed25519, and with nothing else. docs/security.md lists the claims. */
#ifndef KARST_PROTO_ACCESS_TOKEN_H
#define KARST_PROTO_ACCESS_TOKEN_H

#include <jansson.h>

#include "core/karst_edit.h"
#include "proto/access/keys.h"
#include "proto/access/limits.h"

#define KARST_DEFAULT_AUDIENCE "karst"

/* Each has the bits of those that it includes. */
typedef enum karst_rights {
    KARST_NO_RIGHT = 0,
    KARST_MAY_READ = 1,
    KARST_MAY_REPLICATE = 2 | KARST_MAY_READ,
    KARST_MAY_EDIT = 4 | KARST_MAY_READ,
    KARST_MAY_ADMIN = 8 | KARST_MAY_REPLICATE | KARST_MAY_EDIT
} karst_rights;

const char *karst_right_name(karst_rights right);

enum {
    KARST_TOKEN_MAX = 4096 /* It is in bytes. */
};

typedef struct karst_claims {
    char subject[KARST_LABEL_MAX + 1];
    double expiry; /* It is in seconds since 1970, UTC. */
    karst_rights rights;
    char worlds[KARST_TOKEN_MAX]; /* This is a list for karst_list_has. */
    uint8_t signer[KARST_KEY_SIZE];
    bool has_limits;
    karst_edit_limits limits;
} karst_claims;

/* Any bytes are safe. Every failure is KARST_ERR_UNAUTHORIZED, and none quotes the token. */
karst_status karst_token_verify(const char *token, size_t size, const karst_keys *keys,
                                const char *audience, double now, karst_claims *claims,
                                karst_problem *problem);

/* It appends a token of these claims and a NUL, unless a server would refuse it. */
karst_status karst_token_mint(const json_t *claims, const uint8_t signing_key[KARST_KEY_SIZE],
                              karst_buffer *token, karst_problem *problem);

#endif
