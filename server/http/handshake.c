#include "server/http/handshake.h"

#include <openssl/sha.h>
#include <string.h>

#include "base/process.h"
#include "server/http/headers.h"

#define BASE64 sodium_base64_VARIANT_ORIGINAL

enum {
    KEY_DIGITS = 22 /* A key is 16 bytes, which take this many digits of base64 and "==". */
};

bool karstd_asks_for_websocket(const karstd_exchange *exchange)
{
    const karstd_request *request = &exchange->request;
    return request->offers_upgrade && request->method == KARSTD_GET && !request->has_body &&
           strcmp(exchange->target.path, "/v1/socket") == 0 &&
           karstd_lists_token(karstd_request_header(request, KARSTD_HEADER_UPGRADE), "websocket");
}

/* libsodium's decoder would refuse a last digit whose spare bits are set, as in RFC 6455's own
 * example. */
static bool is_key(const char *text)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    return strspn(text, digits) == KEY_DIGITS && strcmp(text + KEY_DIGITS, "==") == 0;
}

static void accept_key(karstd_exchange *exchange, const char *key)
{
    karst_buffer salted = {0};
    uint8_t hash[SHA_DIGEST_LENGTH];
    char text[sodium_base64_ENCODED_LEN(SHA_DIGEST_LENGTH, BASE64)];
    karstd_print(&salted, "%s258EAFA5-E914-47DA-95CA-C5AB0DC85B11", key);
    karstd_must(SHA1(salted.bytes, salted.size, hash));
    karst_buffer_free(&salted);
    karstd_print(&exchange->headers, "Upgrade: websocket\r\nSec-WebSocket-Accept: %s\r\n",
                 sodium_bin2base64(text, sizeof text, hash, sizeof hash, BASE64));
    /* No subprotocol is needed, but clients may name this one, and then insist on hearing it. */
    if (karstd_lists_token(karstd_request_header(&exchange->request, KARSTD_HEADER_SOCKET_PROTOCOL),
                           "http"))
        karstd_print(&exchange->headers, "Sec-WebSocket-Protocol: http\r\n");
    exchange->status = 101;
}

void karstd_respond_to_handshake(karstd_exchange *exchange)
{
    const karstd_request *request = &exchange->request;
    const char *key = karstd_request_header(request, KARSTD_HEADER_SOCKET_KEY);
    karst_problem problem;
    if (strcmp(karstd_request_header(request, KARSTD_HEADER_SOCKET_VERSION), "13") != 0) {
        karstd_print(&exchange->headers, "Upgrade: websocket\r\nSec-WebSocket-Version: 13\r\n");
        karst_fail(&problem, KARST_ERR_UNSUPPORTED, "Sec-WebSocket-Version must be 13");
        karstd_respond_problem(exchange, 426, &problem);
    } else if (!is_key(key)) {
        karst_fail(&problem, KARST_ERR_BAD_REQUEST, "Sec-WebSocket-Key must be 16 bytes in base64");
        karstd_respond_problem(exchange, 0, &problem);
    } else {
        accept_key(exchange, key);
    }
}
