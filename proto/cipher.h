/* The cipher is Noise_NK_25519_ChaChaPoly_SHA256, as revision 34 of the Noise Protocol Framework
 * defines it.
 *
 * The prologue is the connection's preamble, and both handshake payloads are empty. On the wire
 * each Noise message, a *record*, has its length before it in two big-endian bytes. */
#ifndef KARST_PROTO_CIPHER_H
#define KARST_PROTO_CIPHER_H

#include "base/buffer.h"
#include "base/problem.h"

#define KARST_CIPHER_PREAMBLE "KARST\1\1" /* This is KARST_PREAMBLE with mode 1. */

enum {
    KARST_KEY_SIZE = 32,
    KARST_HANDSHAKE_SIZE = 2 + KARST_KEY_SIZE + 16 /* Either side's record has this size. */
};

typedef struct karst_cipher {
    /* They are wiped after the handshake. */
    uint8_t chain[32], hash[32], ephemeral[KARST_KEY_SIZE];
    struct karst_cipher_half {
        uint8_t key[32];
        uint64_t nonce;
    } sending, receiving;
    bool is_established;
} karst_cipher;

/* This is the client's first step. It returns false if `server_key` is not a usable public key. */
bool karst_cipher_initiate(karst_cipher *cipher, const uint8_t server_key[KARST_KEY_SIZE],
                           uint8_t opening[KARST_HANDSHAKE_SIZE]);

/* This is the server's step. It returns false unless the opening was sent to the public half of
 * `secret`. */
bool karst_cipher_respond(karst_cipher *cipher, const uint8_t secret[KARST_KEY_SIZE],
                          const uint8_t opening[KARST_HANDSHAKE_SIZE],
                          uint8_t response[KARST_HANDSHAKE_SIZE]);

/* This is the client's last step. It returns false unless the response is from the holder of the
 * server's key. */
bool karst_cipher_finish(karst_cipher *cipher, const uint8_t response[KARST_HANDSHAKE_SIZE]);

/* It appends bytes as one or more records. It returns false without memory. */
bool karst_cipher_encrypt(karst_cipher *cipher, const uint8_t *bytes, size_t size,
                          karst_buffer *records);

/* It takes the whole records from the start of `records`, and appends what they hold to `plain`.
 * One that was altered, repeated or moved is KARST_ERR_BAD_FRAME, and the connection must then
 * end. */
karst_status karst_cipher_decrypt(karst_cipher *cipher, karst_buffer *records, karst_buffer *plain,
                                  karst_problem *problem);

#endif
