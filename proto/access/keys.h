/* Key files are PEM, as RFC 8410 lays it out, so OpenSSL and JWT libraries share them. */
#ifndef KARST_PROTO_ACCESS_KEYS_H
#define KARST_PROTO_ACCESS_KEYS_H

#include "proto/cipher.h"

typedef enum karst_key_kind {
    KARST_SIGNING_KEY,   /* This private Ed25519 key mints tokens. */
    KARST_VERIFYING_KEY, /* This public Ed25519 key checks them. */
    KARST_TCP_KEY        /* This private X25519 key is the server's in the Noise handshake. */
} karst_key_kind;

enum {
    KARST_KEYS_MAX = 16
};

typedef struct karst_keys {
    size_t count;
    uint8_t keys[KARST_KEYS_MAX][KARST_KEY_SIZE];
} karst_keys;

/* The text must have one or more blocks, all of that kind. Text between them is ignored. No message
 * quotes a key. */
karst_status karst_keys_parse(const char *file_name, const char *text, karst_key_kind kind,
                              karst_keys *keys, karst_problem *problem);
karst_status karst_keys_read(const char *path, karst_key_kind kind, karst_keys *keys,
                             karst_problem *problem);

typedef struct karst_key_text {
    char text[128];
} karst_key_text;

karst_key_text karst_key_print(karst_key_kind kind, const uint8_t key[KARST_KEY_SIZE]);

/* It gives what clients pin: the public half of a TCP key, in hexadecimal. */
karst_key_text karst_key_pin(const uint8_t secret[KARST_KEY_SIZE]);

#endif
