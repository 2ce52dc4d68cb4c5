/* A token as it is, which must be refused; one that has the input as its claims; and a key file. */
#include "proto/access/token.h"
#include "tests/fuzz/fuzz.h"

#define BASE64 sodium_base64_VARIANT_URLSAFE_NO_PADDING

static karst_keys keys = {1};
static uint8_t pair[crypto_sign_SECRETKEYBYTES];

static void verify_as_claims(const uint8_t *bytes, size_t size)
{
    char token[2 * KARST_TOKEN_MAX] = "eyJhbGciOiJFZERTQSJ9."; /* {"alg":"EdDSA"} */
    uint8_t signature[crypto_sign_BYTES];
    sodium_bin2base64(token + strlen(token), sizeof token - 128, bytes, size, BASE64);
    size_t length = strlen(token);
    crypto_sign_detached(signature, NULL, (const uint8_t *)token, length, pair);
    token[length] = '.';
    sodium_bin2base64(token + length + 1, 90, signature, sizeof signature, BASE64);
    karst_claims claims;
    if (karst_token_verify(token, strlen(token), &keys, "karst", 100, &claims,
                           &(karst_problem){0}) == KARST_OK)
        assert(claims.subject[0] && claims.expiry > 100 && strlen(claims.worlds) < size);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    karst_problem problem;
    if (sodium_is_zero(pair, sizeof pair))
        crypto_sign_seed_keypair(keys.keys[0], pair, (uint8_t[KARST_KEY_SIZE]){7});
    assert(karst_token_verify((const char *)bytes, size, &keys, "karst", 100, &(karst_claims){{0}},
                              &problem) == KARST_ERR_UNAUTHORIZED);
    if (size < KARST_TOKEN_MAX)
        verify_as_claims(bytes, size);
    char *text = fuzz_text(bytes, size);
    karst_keys_parse("fuzz", text, KARST_VERIFYING_KEY, &(karst_keys){0}, &problem);
    free(text);
    return 0;
}
