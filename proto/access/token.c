#include "proto/access/token.h"

#include <ctype.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "proto/edits/edit.h"
#include "proto/values.h"

#define BASE64 sodium_base64_VARIANT_URLSAFE_NO_PADDING
#define REFUSE(problem, ...) karst_fail(problem, KARST_ERR_UNAUTHORIZED, __VA_ARGS__)

enum {
    CLOCK_SKEW_SECONDS = 60 /* A minter's clock may be ahead by this much. */
};

static const struct right {
    const char *name;
    karst_rights bits;
} RIGHTS[] = {{"read", KARST_MAY_READ},
              {"replicate", KARST_MAY_REPLICATE},
              {"edit", KARST_MAY_EDIT},
              {"admin", KARST_MAY_ADMIN},
              {NULL, KARST_NO_RIGHT}};

const char *karst_right_name(karst_rights right)
{
    const struct right *row = RIGHTS;
    while (row->name && row->bits != right)
        row++;
    return row->name;
}

static bool is_text(const json_t *value, const char *text)
{
    return json_is_string(value) && strcmp(json_string_value(value), text) == 0;
}

/* ---- Claims ---- */

static karst_status read_rights(const json_t *list, karst_claims *claims, karst_problem *problem)
{
    bool is_sound = json_is_array(list);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const struct right *row = RIGHTS;
        while (row->name && !is_text(json_array_get(list, i), row->name))
            row++;
        is_sound &= row->name != NULL;
        claims->rights |= row->bits;
    }
    return is_sound
               ? KARST_OK
               : REFUSE(problem,
                        "the token's rights must be a list of read, replicate, edit and admin");
}

static bool is_world_pattern(const char *text)
{
    char name[KARST_WORLD_NAME_MAX + 2];
    size_t length = strcspn(text, "*");
    if (length >= sizeof name || (text[length] && text[length + 1]))
        return false;
    memcpy(name, text, length);
    name[length] = '\0';
    return text[0] == '*' || karst_check_world_name(name, &(karst_problem){0}) == KARST_OK;
}

static karst_status read_worlds(const json_t *list, karst_claims *claims, karst_problem *problem)
{
    bool is_sound = json_is_array(list);
    for (size_t i = 0, used = 0; is_sound && i < json_array_size(list); i++) {
        const char *pattern = json_string_value(json_array_get(list, i));
        is_sound =
            pattern && is_world_pattern(pattern) && used + strlen(pattern) + 1 < KARST_TOKEN_MAX;
        if (is_sound)
            used += (size_t)snprintf(claims->worlds + used, KARST_TOKEN_MAX - used, "%s,", pattern);
    }
    return is_sound ? KARST_OK
                    : REFUSE(problem,
                             "the token's worlds must be a list of names, which may end in '*'");
}

/* An admin could import or fork a way round any limit. */
static karst_status read_limits(const json_t *claim, karst_claims *claims, karst_problem *problem)
{
    claims->has_limits = claim != NULL;
    if (claim && claims->rights == KARST_MAY_ADMIN)
        return REFUSE(problem, "a token with the right 'admin' cannot have " KARST_LIMITS_CLAIM);
    return claim ? karst_limits_read(claim, &claims->limits, problem) : KARST_OK;
}

static bool names_audience(const json_t *claim, const char *audience)
{
    bool named = is_text(claim, audience);
    for (size_t i = 0; i < json_array_size(claim); i++)
        named |= is_text(json_array_get(claim, i), audience);
    return named;
}

static karst_status read_claims(const json_t *body, karst_claims *claims, karst_problem *problem)
{
    const char *subject = json_string_value(json_object_get(body, "sub"));
    if (karst_edit_label("sub", subject, claims->subject, problem) != KARST_OK ||
        !claims->subject[0])
        return REFUSE(problem, "the token's subject (sub) must be 1 to %d bytes of plain text",
                      KARST_LABEL_MAX);
    if (!json_is_number(json_object_get(body, "exp")))
        return REFUSE(problem, "the token has no expiry (exp)");
    claims->expiry = json_number_value(json_object_get(body, "exp"));
    if (read_rights(json_object_get(body, "rights"), claims, problem) != KARST_OK ||
        read_limits(json_object_get(body, KARST_LIMITS_CLAIM), claims, problem) != KARST_OK)
        return problem->status;
    return read_worlds(json_object_get(body, "worlds"), claims, problem);
}

static karst_status check_use(const json_t *body, const char *audience, double now,
                              const karst_claims *claims, karst_problem *problem)
{
    const json_t *start = json_object_get(body, "nbf");
    if (!names_audience(json_object_get(body, "aud"), audience))
        return REFUSE(problem, "the token's audience (aud) is not '%s'", audience);
    if (start && (!json_is_number(start) || json_number_value(start) > now + CLOCK_SKEW_SECONDS))
        return REFUSE(problem, "the token is not valid yet (nbf)");
    return now < claims->expiry ? KARST_OK : REFUSE(problem, "the token has expired");
}

/* ---- Verifying ---- */

/* It gives the UTF-16 unit that a \uXXXX escape at `text` stands for, or -1 if none is there. */
static long escaped_unit(const char *text)
{
    char digits[5] = "";
    if (strncmp(text, "\\u", 2) != 0 || strspn(text + 2, "0123456789abcdefABCDEF") < 4)
        return -1;
    return strtol(memcpy(digits, text + 2, 4), NULL, 16);
}

/* It turns a NUL or half a surrogate pair into U+0001, and gives the length of the escape. */
static size_t mask_escape(char *text)
{
    long unit = escaped_unit(text);
    if ((unit & ~0x3ffL) == 0xd800 && (escaped_unit(text + 6) & ~0x3ffL) == 0xdc00)
        return 12;
    if (unit == 0 || (unit & ~0x7ffL) == 0xd800)
        memcpy(text + 2, (char[]){'0', '0', '0', '1'}, 4);
    return text[1] ? 2 : 1;
}

/* It turns a number that no double can hold into null, and gives its length, which is then over
 * 4. */
static size_t mask_number(char *text)
{
    size_t length = strspn(text, "0123456789+-.eE");
    json_error_t error;
    json_t *number = json_loadb(text, length, JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL, &error);
    if (!number && json_error_code(&error) == json_error_numeric_overflow &&
        (size_t)error.position == length)
        memcpy(memset(text, ' ', length), (char[]){'n', 'u', 'l', 'l'}, 4);
    json_decref(number);
    return length;
}

/* jansson refuses some valid JSON, which a minter may put in claims that mean nothing to Karst.
 * Each such value becomes one that jansson takes and that no claim of Karst's allows. */
static void mask_unreadable(char *text)
{
    for (bool in_string = false; *text;) {
        if (in_string && *text == '\\')
            text += mask_escape(text);
        else if (!in_string && (*text == '-' || isdigit((unsigned char)*text)))
            text += mask_number(text);
        else
            in_string ^= *text++ == '"';
    }
}

static json_t *decode_object(const char *text, const char *end)
{
    char bytes[KARST_TOKEN_MAX + 1];
    size_t size = 0;
    if (sodium_base642bin((uint8_t *)bytes, KARST_TOKEN_MAX, text, (size_t)(end - text), NULL,
                          &size, NULL, BASE64) != 0)
        return NULL;
    bytes[size] = '\0';
    mask_unreadable(bytes);
    return json_loadb(bytes, size, JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, NULL);
}

/* RFC 8037 calls the algorithm EdDSA, and newer libraries Ed25519. */
static bool is_our_header(const char *text, const char *end)
{
    json_t *header = decode_object(text, end);
    const json_t *algorithm = json_object_get(header, "alg");
    bool ours = (is_text(algorithm, "EdDSA") || is_text(algorithm, "Ed25519")) &&
                !json_object_get(header, "crit");
    json_decref(header);
    return ours;
}

static const uint8_t *find_signer(const char *token, const char *last_dot, const char *end,
                                  const karst_keys *keys)
{
    uint8_t signature[crypto_sign_BYTES];
    size_t size = 0;
    if (sodium_base642bin(signature, sizeof signature, last_dot + 1, (size_t)(end - last_dot - 1),
                          NULL, &size, NULL, BASE64) != 0 ||
        size != sizeof signature)
        return NULL;
    for (size_t i = 0; i < keys->count; i++) {
        if (crypto_sign_verify_detached(signature, (const uint8_t *)token,
                                        (size_t)(last_dot - token), keys->keys[i]) == 0)
            return keys->keys[i];
    }
    return NULL;
}

karst_status karst_token_verify(const char *token, size_t size, const karst_keys *keys,
                                const char *audience, double now, karst_claims *claims,
                                karst_problem *problem)
{
    while (size > 0 && isspace((unsigned char)token[size - 1]))
        size--;
    if (size > KARST_TOKEN_MAX)
        return REFUSE(problem, "the token is over the limit of %d bytes", KARST_TOKEN_MAX);
    const char *end = token + size, *first_dot = memchr(token, '.', size);
    const char *last_dot =
        first_dot ? memchr(first_dot + 1, '.', (size_t)(end - first_dot - 1)) : NULL;
    if (!last_dot || !is_our_header(token, first_dot))
        return REFUSE(problem, "the token must be a JWT signed with Ed25519 (EdDSA)");
    const uint8_t *signer = find_signer(token, last_dot, end, keys);
    if (!signer)
        return REFUSE(problem, "the token's signature is not by any of the server's keys");
    *claims = (karst_claims){0};
    memcpy(claims->signer, signer, KARST_KEY_SIZE);
    json_t *body = decode_object(first_dot + 1, last_dot);
    karst_status status = json_is_object(body)
                              ? read_claims(body, claims, problem)
                              : REFUSE(problem, "the token's claims are malformed");
    if (status == KARST_OK)
        status = check_use(body, audience, now, claims, problem);
    json_decref(body);
    return status;
}

/* ---- Minting ---- */

static void append_part(karst_buffer *token, const void *bytes, size_t size)
{
    char *end = (char *)token->bytes + token->size;
    if (token->size > 0)
        *end++ = '.';
    sodium_bin2base64(end, sodium_base64_encoded_len(size, BASE64), bytes, size, BASE64);
    token->size = strlen((const char *)token->bytes);
}

karst_status karst_token_mint(const json_t *claims, const uint8_t signing_key[KARST_KEY_SIZE],
                              karst_buffer *token, karst_problem *problem)
{
    static const char header[] = "{\"alg\":\"EdDSA\",\"typ\":\"JWT\"}";
    char body[KARST_TOKEN_MAX / 4 * 3 - sizeof header - crypto_sign_BYTES - 4];
    size_t size = json_dumpb(claims, body, sizeof body, JSON_COMPACT);
    if (size > sizeof body)
        return karst_fail(problem, KARST_ERR_TOO_LARGE, "the token would be over %d bytes",
                          KARST_TOKEN_MAX);
    if (read_claims(claims, &(karst_claims){0}, problem) != KARST_OK)
        return problem->status = KARST_ERR_BAD_REQUEST;
    if (!karst_buffer_reserve(token, KARST_TOKEN_MAX + 1))
        return karst_fail(problem, KARST_ERR_NO_MEMORY, "no memory for a token");
    append_part(token, header, strlen(header));
    append_part(token, body, size);
    uint8_t public_key[KARST_KEY_SIZE], pair[crypto_sign_SECRETKEYBYTES];
    uint8_t signature[crypto_sign_BYTES];
    crypto_sign_seed_keypair(public_key, pair, signing_key);
    crypto_sign_detached(signature, NULL, token->bytes, token->size, pair);
    sodium_memzero(pair, sizeof pair);
    append_part(token, signature, sizeof signature);
    return KARST_OK;
}
