#include "server/net/opening.h"

#include <string.h>

#include "proto/frame.h"

enum {
    VERSION_AT = 5,
    MODE_AT
};

static karst_status shake_hands(const uint8_t *call, const karst_keys *keys,
                                karstd_opening *opening, karst_problem *problem)
{
    for (size_t i = 0; i < keys->count; i++) {
        if (karst_cipher_respond(&opening->cipher, keys->keys[i], call, opening->answer)) {
            opening->size = KARST_PREAMBLE_SIZE + KARST_HANDSHAKE_SIZE;
            return KARST_OK;
        }
    }
    return karst_fail(problem, KARST_ERR_UNAUTHORIZED,
                      "the handshake is damaged, or is not for this server's key");
}

karst_status karstd_opening_read(const uint8_t *bytes, size_t size, const karst_keys *keys,
                                 karstd_opening *opening, karst_problem *problem)
{
    *opening = (karstd_opening){0};
    if (memcmp(bytes, KARST_PREAMBLE, size < VERSION_AT ? size : VERSION_AT) != 0)
        return karst_fail(problem, KARST_ERR_BAD_FRAME,
                          "this port speaks the Karst protocol, which starts with 'KARST'; "
                          "HTTP has a port of its own");
    if (size < KARST_PREAMBLE_SIZE)
        return KARST_OK;
    opening->is_encrypted = memcmp(bytes, KARST_CIPHER_PREAMBLE, KARST_PREAMBLE_SIZE) == 0;
    if (!opening->is_encrypted && memcmp(bytes, KARST_PREAMBLE, KARST_PREAMBLE_SIZE) != 0)
        return karst_fail(problem, KARST_ERR_VERSION,
                          "the preamble ends in the bytes %u, %u, %u; this server knows 1, 0, 0 "
                          "(plain) and 1, 1, 0 (encrypted)",
                          bytes[VERSION_AT], bytes[MODE_AT], bytes[MODE_AT + 1]);
    if (opening->is_encrypted && keys->count == 0)
        return karst_fail(problem, KARST_ERR_VERSION,
                          "this server does not encrypt, since it has no key (tcp_key)");
    if (!opening->is_encrypted && keys->count > 0)
        return karst_fail(problem, KARST_ERR_UNAUTHORIZED,
                          "this server takes only encrypted connections; give the client its key");
    if (!opening->is_encrypted)
        opening->size = KARST_PREAMBLE_SIZE;
    else if (size >= KARST_PREAMBLE_SIZE + KARST_HANDSHAKE_SIZE)
        return shake_hands(bytes + KARST_PREAMBLE_SIZE, keys, opening, problem);
    return KARST_OK;
}
