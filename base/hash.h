/* Tiles, terrain ids and cache keys are hashed with BLAKE2b-128. */
#ifndef KARST_BASE_HASH_H
#define KARST_BASE_HASH_H

#include <sodium.h>

enum {
    KARST_HASH_SIZE = 16,
    KARST_HASH_TEXT_SIZE = 2 * KARST_HASH_SIZE + 1
};

/* This is correct before sodium_init too, which only picks faster code. */
static inline void karst_hash(const void *bytes, size_t size, uint8_t hash[KARST_HASH_SIZE])
{
    crypto_generichash(hash, KARST_HASH_SIZE, bytes, size, NULL, 0);
}

static inline char *karst_hash_text(const uint8_t hash[KARST_HASH_SIZE],
                                    char text[KARST_HASH_TEXT_SIZE])
{
    return sodium_bin2hex(text, KARST_HASH_TEXT_SIZE, hash, KARST_HASH_SIZE);
}

#endif
