#include "proto/cipher.h"

#include <sodium.h>
#include <string.h>

#include "base/bytes.h"

enum {
    LENGTH_SIZE = 2,
    TAG_SIZE = crypto_aead_chacha20poly1305_ietf_ABYTES,
    NONCE_SIZE = crypto_aead_chacha20poly1305_ietf_NPUBBYTES,
    PLAIN_MAX = 65535 - TAG_SIZE
};

static void store_length(uint8_t *record, size_t length)
{
    record[0] = (uint8_t)(length >> 8);
    record[1] = (uint8_t)length;
}

static size_t load_length(const uint8_t *record)
{
    return (size_t)record[0] << 8 | record[1];
}

/* ---- The handshake ---- */

static void mix_hash(karst_cipher *cipher, const void *bytes, size_t size)
{
    crypto_hash_sha256_state state;
    crypto_hash_sha256_init(&state);
    crypto_hash_sha256_update(&state, cipher->hash, sizeof cipher->hash);
    crypto_hash_sha256_update(&state, bytes, size);
    crypto_hash_sha256_final(&state, cipher->hash);
}

/* This is Noise's HKDF with two outputs. `first` may be the chain itself. */
static void derive(const uint8_t chain[32], const uint8_t *input, size_t size, uint8_t first[32],
                   uint8_t second[32])
{
    uint8_t key[32], block[33];
    crypto_auth_hmacsha256(key, input, size, chain);
    crypto_auth_hmacsha256(block, (const uint8_t *)"\1", 1, key);
    block[32] = 2;
    crypto_auth_hmacsha256(second, block, sizeof block, key);
    memcpy(first, block, 32);
    sodium_memzero(key, sizeof key);
    sodium_memzero(block, sizeof block);
}

/* It leaves the handshake's next key in `sending`. */
static bool mix_secret(karst_cipher *cipher, const uint8_t *secret, const uint8_t *public_key)
{
    uint8_t shared[KARST_KEY_SIZE];
    if (crypto_scalarmult(shared, secret, public_key) != 0)
        return false;
    derive(cipher->chain, shared, sizeof shared, cipher->chain, cipher->sending.key);
    sodium_memzero(shared, sizeof shared);
    return true;
}

static void begin(karst_cipher *cipher, const uint8_t server_key[KARST_KEY_SIZE])
{
    /* The name is exactly as long as a hash. */
    static const char name[] = "Noise_NK_25519_ChaChaPoly_SHA256";
    *cipher = (karst_cipher){0};
    memcpy(cipher->hash, name, sizeof cipher->hash);
    memcpy(cipher->chain, name, sizeof cipher->chain);
    mix_hash(cipher, KARST_CIPHER_PREAMBLE, sizeof KARST_CIPHER_PREAMBLE);
    mix_hash(cipher, server_key, KARST_KEY_SIZE);
}

/* Both messages are a new key, its secret with one of the peer's, and an empty payload. */
static bool write_message(karst_cipher *cipher, const uint8_t *peer_key, uint8_t *record)
{
    uint8_t *own_key = record + LENGTH_SIZE, *tag = own_key + KARST_KEY_SIZE;
    store_length(record, KARST_HANDSHAKE_SIZE - LENGTH_SIZE);
    randombytes_buf(cipher->ephemeral, KARST_KEY_SIZE);
    crypto_scalarmult_base(own_key, cipher->ephemeral);
    mix_hash(cipher, own_key, KARST_KEY_SIZE);
    if (!mix_secret(cipher, cipher->ephemeral, peer_key))
        return false;
    crypto_aead_chacha20poly1305_ietf_encrypt(tag, NULL, NULL, 0, cipher->hash, sizeof cipher->hash,
                                              NULL, (uint8_t[NONCE_SIZE]){0}, cipher->sending.key);
    mix_hash(cipher, tag, TAG_SIZE);
    return true;
}

static bool read_message(karst_cipher *cipher, const uint8_t *secret, const uint8_t *record)
{
    const uint8_t *peer_key = record + LENGTH_SIZE, *tag = peer_key + KARST_KEY_SIZE;
    mix_hash(cipher, peer_key, KARST_KEY_SIZE);
    if (load_length(record) != KARST_HANDSHAKE_SIZE - LENGTH_SIZE ||
        !mix_secret(cipher, secret, peer_key) ||
        crypto_aead_chacha20poly1305_ietf_decrypt(NULL, NULL, NULL, tag, TAG_SIZE, cipher->hash,
                                                  sizeof cipher->hash, (uint8_t[NONCE_SIZE]){0},
                                                  cipher->sending.key) != 0)
        return false;
    mix_hash(cipher, tag, TAG_SIZE);
    return true;
}

static bool split(karst_cipher *cipher, uint8_t *clients_key, uint8_t *servers_key)
{
    derive(cipher->chain, (const uint8_t *)"", 0, clients_key, servers_key);
    sodium_memzero(cipher->chain, sizeof cipher->chain);
    sodium_memzero(cipher->ephemeral, sizeof cipher->ephemeral);
    cipher->is_established = true;
    return true;
}

bool karst_cipher_initiate(karst_cipher *cipher, const uint8_t server_key[KARST_KEY_SIZE],
                           uint8_t opening[KARST_HANDSHAKE_SIZE])
{
    begin(cipher, server_key);
    return write_message(cipher, server_key, opening);
}

bool karst_cipher_respond(karst_cipher *cipher, const uint8_t secret[KARST_KEY_SIZE],
                          const uint8_t opening[KARST_HANDSHAKE_SIZE],
                          uint8_t response[KARST_HANDSHAKE_SIZE])
{
    uint8_t own_key[KARST_KEY_SIZE];
    crypto_scalarmult_base(own_key, secret);
    begin(cipher, own_key);
    return read_message(cipher, secret, opening) &&
           write_message(cipher, opening + LENGTH_SIZE, response) &&
           split(cipher, cipher->receiving.key, cipher->sending.key);
}

bool karst_cipher_finish(karst_cipher *cipher, const uint8_t response[KARST_HANDSHAKE_SIZE])
{
    return read_message(cipher, cipher->ephemeral, response) &&
           split(cipher, cipher->sending.key, cipher->receiving.key);
}

/* ---- Records ---- */

static const uint8_t *next_nonce(struct karst_cipher_half *half, uint8_t nonce[NONCE_SIZE])
{
    karst_store32(nonce, 0);
    karst_store64(nonce + 4, half->nonce++);
    return nonce;
}

bool karst_cipher_encrypt(karst_cipher *cipher, const uint8_t *bytes, size_t size,
                          karst_buffer *records)
{
    for (size_t at = 0; at < size; at += PLAIN_MAX) {
        size_t piece = size - at < PLAIN_MAX ? size - at : PLAIN_MAX;
        uint8_t nonce[NONCE_SIZE];
        uint8_t *record = karst_buffer_reserve(records, LENGTH_SIZE + piece + TAG_SIZE);
        if (!record)
            return false;
        store_length(record, piece + TAG_SIZE);
        crypto_aead_chacha20poly1305_ietf_encrypt(
            record + LENGTH_SIZE, NULL, bytes + at, piece, NULL, 0, NULL,
            next_nonce(&cipher->sending, nonce), cipher->sending.key);
        records->size += LENGTH_SIZE + piece + TAG_SIZE;
    }
    return true;
}

karst_status karst_cipher_decrypt(karst_cipher *cipher, karst_buffer *records, karst_buffer *plain,
                                  karst_problem *problem)
{
    size_t at = 0;
    while (records->size - at >= LENGTH_SIZE) {
        size_t length = load_length(records->bytes + at);
        if (records->size - at - LENGTH_SIZE < length)
            break;
        uint8_t nonce[NONCE_SIZE], *room = karst_buffer_reserve(plain, length);
        if (!room)
            return karst_fail(problem, KARST_ERR_NO_MEMORY, "no memory to decrypt a record");
        if (crypto_aead_chacha20poly1305_ietf_decrypt(
                room, NULL, NULL, records->bytes + at + LENGTH_SIZE, length, NULL, 0,
                next_nonce(&cipher->receiving, nonce), cipher->receiving.key) != 0)
            return karst_fail(problem, KARST_ERR_BAD_FRAME,
                              "an encrypted record was altered or replayed");
        plain->size += length - TAG_SIZE;
        at += LENGTH_SIZE + length;
    }
    karst_buffer_consume(records, at);
    return KARST_OK;
}
