/* How a TCP connection starts: the preamble, and then the handshake if it is encrypted. */
#ifndef KARST_SERVER_NET_OPENING_H
#define KARST_SERVER_NET_OPENING_H

#include "proto/access/keys.h"

typedef struct karstd_opening {
    size_t size; /* Of the client's part. 0 until all of it is there, and good. */
    bool is_encrypted;
    karst_cipher cipher;
    uint8_t answer[KARST_HANDSHAKE_SIZE];
} karstd_opening;

/* Judges as much as there is, so that a stray client hears at once. With keys, a connection must be
 * encrypted to one of them. */
karst_status karstd_opening_read(const uint8_t *bytes, size_t size, const karst_keys *keys,
                                 karstd_opening *opening, karst_problem *problem);

#endif
