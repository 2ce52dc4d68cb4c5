#include "proto/access/keys.h"

#include <sodium.h>
#include <stdio.h>
#include <string.h>

#include "base/files.h"

#define BEGIN "-----BEGIN "

enum {
    DER_MAX = 16 + KARST_KEY_SIZE,
    FILE_MAX = 64 << 10
};

/* The DER of each kind is a fixed head and then the key. */
static const struct kind {
    const char *label, *phrase;
    size_t head_size;
    uint8_t head[16];
} KINDS[] = {
    [KARST_SIGNING_KEY] = {"PRIVATE KEY",
                           "a private Ed25519 key",
                           16,
                           {0x30, 0x2e, 2, 1, 0, 0x30, 5, 6, 3, 0x2b, 0x65, 0x70, 4, 0x22, 4,
                            0x20}},
    [KARST_VERIFYING_KEY] = {"PUBLIC KEY",
                             "a public Ed25519 key",
                             12,
                             {0x30, 0x2a, 0x30, 5, 6, 3, 0x2b, 0x65, 0x70, 3, 0x21, 0}},
    [KARST_TCP_KEY] = {"PRIVATE KEY",
                       "a private X25519 key",
                       16,
                       {0x30, 0x2e, 2, 1, 0, 0x30, 5, 6, 3, 0x2b, 0x65, 0x6e, 4, 0x22, 4, 0x20}}};

/* `block` follows BEGIN. The result is NULL unless it is whole, and of a known kind. */
static const struct kind *decode(const char *block, uint8_t key[KARST_KEY_SIZE])
{
    const char *body = block + strcspn(block, "\r\n"), *end = strstr(body, "-----END ");
    uint8_t der[DER_MAX];
    size_t size = 0;
    if (!end || sodium_base642bin(der, sizeof der, body, (size_t)(end - body), " \t\r\n", &size,
                                  NULL, sodium_base64_VARIANT_ORIGINAL) != 0)
        return NULL;
    for (const struct kind *kind = KINDS; kind < KINDS + sizeof KINDS / sizeof *KINDS; kind++) {
        if (size == kind->head_size + KARST_KEY_SIZE &&
            memcmp(der, kind->head, kind->head_size) == 0) {
            memcpy(key, der + kind->head_size, KARST_KEY_SIZE);
            return kind;
        }
    }
    return NULL;
}

karst_status karst_keys_parse(const char *file_name, const char *text, karst_key_kind kind,
                              karst_keys *keys, karst_problem *problem)
{
    for (keys->count = 0; (text = strstr(text, BEGIN)); keys->count++) {
        if (keys->count == KARST_KEYS_MAX)
            return karst_fail(problem, KARST_ERR_TOO_LARGE, "%s has over %d keys", file_name,
                              KARST_KEYS_MAX);
        text += strlen(BEGIN);
        const struct kind *found = decode(text, keys->keys[keys->count]);
        if (found != &KINDS[kind])
            return karst_fail(problem, KARST_ERR_BAD_REQUEST, "key %zu of %s must be %s, and is %s",
                              keys->count + 1, file_name, KINDS[kind].phrase,
                              found ? found->phrase : "damaged, encrypted or of another kind");
    }
    if (keys->count > 0)
        return KARST_OK;
    return karst_fail(problem, KARST_ERR_BAD_REQUEST,
                      "%s must hold %s in PEM form; `karst keygen` makes one", file_name,
                      KINDS[kind].phrase);
}

karst_status karst_keys_read(const char *path, karst_key_kind kind, karst_keys *keys,
                             karst_problem *problem)
{
    karst_buffer text = {0};
    karst_status status = karst_file_read(path, FILE_MAX, &text, problem);
    if (status == KARST_OK)
        status = karst_keys_parse(path, (const char *)text.bytes, kind, keys, problem);
    if (text.bytes)
        sodium_memzero(text.bytes, text.size);
    karst_buffer_free(&text);
    return status;
}

karst_key_text karst_key_print(karst_key_kind kind, const uint8_t key[KARST_KEY_SIZE])
{
    const struct kind *form = &KINDS[kind];
    uint8_t der[DER_MAX];
    char body[DER_MAX / 3 * 4 + 1];
    memcpy(der, form->head, form->head_size);
    memcpy(der + form->head_size, key, KARST_KEY_SIZE);
    sodium_bin2base64(body, sizeof body, der, form->head_size + KARST_KEY_SIZE,
                      sodium_base64_VARIANT_ORIGINAL);
    karst_key_text printed;
    (void)snprintf(printed.text, sizeof printed.text, BEGIN "%s-----\n%s\n-----END %s-----\n",
                   form->label, body, form->label);
    return printed;
}

karst_key_text karst_key_pin(const uint8_t secret[KARST_KEY_SIZE])
{
    uint8_t key[KARST_KEY_SIZE];
    karst_key_text printed;
    crypto_scalarmult_base(key, secret);
    sodium_bin2hex(printed.text, sizeof printed.text, key, sizeof key);
    return printed;
}
