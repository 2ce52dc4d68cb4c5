/* Noise_NK_25519_ChaChaPoly_SHA256, as revision 34 of the Noise Protocol Framework defines it.
 *
 * The prologue is the connection's preamble, and both handshake payloads are empty. On the wire
 * each Noise message, a *record*, has its length before it in two big-endian bytes. */
#ifndef KARST_PROTO_CIPHER_H
#define KARST_PROTO_CIPHER_H

#include "base/buffer.h"
#include "base/problem.h"

#define KARST_CIPHER_PREAMBLE "KARST\1\1" /* KARST_PREAMBLE with mode 1. */

enum {
    KARST_KEY_SIZE = 32,
    KARST_HANDSHAKE_SIZE = 2 + KARST_KEY_SIZE + 16 /* Of either side's record. */
};

typedef struct karst_cipher {
    uint8_t chain[32], hash[32], ephemeral[KARST_KEY_SIZE]; /* Wiped after the handshake. */
    struct karst_cipher_half {
        uint8_t key[32];
        uint64_t nonce;
    } sending, receiving;
    bool is_established;
} karst_cipher;

/* The client's first step. False if `server_key` is not a usable public key. */
bool karst_cipher_call(karst_cipher *cipher, const uint8_t server_key[KARST_KEY_SIZE],
                       uint8_t call[KARST_HANDSHAKE_SIZE]);

/* The server's step. False unless the call was made to the public half of `secret`. */
bool karst_cipher_answer(karst_cipher *cipher, const uint8_t secret[KARST_KEY_SIZE],
                         const uint8_t call[KARST_HANDSHAKE_SIZE],
                         uint8_t answer[KARST_HANDSHAKE_SIZE]);

/* The client's last step. False unless the answer is from the holder of the server's key. */
bool karst_cipher_finish(karst_cipher *cipher, const uint8_t answer[KARST_HANDSHAKE_SIZE]);

/* Appends bytes as one or more records. False without memory. */
bool karst_cipher_encrypt(karst_cipher *cipher, const uint8_t *bytes, size_t size,
                          karst_buffer *records);

/* Takes the whole records from the start of `records`, and appends what they hold to `plain`. One
 * that was altered, repeated or moved is KARST_ERR_BAD_FRAME, and the connection must then end. */
karst_status karst_cipher_decrypt(karst_cipher *cipher, karst_buffer *records, karst_buffer *plain,
                                  karst_problem *problem);

#endif
