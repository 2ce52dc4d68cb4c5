#include "server/guard.h"

#include <string.h>
#include <time.h>

#include "base/bytes.h"
#include "base/process.h"

struct karstd_grant {
    size_t references;
    uint8_t token_hash[crypto_generichash_BYTES], signer[KARST_KEY_SIZE];
    char subject[KARST_LABEL_MAX + 1];
    double expiry;
    karst_rights rights;
    karst_edit_limits *limits; /* The grant owns these. Most have none, and so NULL. */
    char worlds[];
};

static void release(karstd_grant *grant)
{
    if (!grant || --grant->references > 0)
        return;
    free(grant->limits);
    free(grant);
}

static void forget_tokens(karstd_guard *guard)
{
    for (size_t i = 0; i < KARSTD_KNOWN_TOKENS; i++) {
        release(guard->known[i]);
        guard->known[i] = NULL;
    }
}

void karstd_guard_free(karstd_guard *guard)
{
    forget_tokens(guard);
}

karst_status karstd_guard_load(karstd_guard *guard, karst_problem *problem)
{
    const karstd_config *config = guard->config;
    karst_keys token_keys = {0}, tcp_keys = {0};
    if ((config->token_keys[0] && karst_keys_read(config->token_keys, KARST_VERIFYING_KEY,
                                                  &token_keys, problem) != KARST_OK) ||
        (config->tcp_key[0] &&
         karst_keys_read(config->tcp_key, KARST_TCP_KEY, &tcp_keys, problem) != KARST_OK))
        return problem->status;
    guard->token_keys = token_keys;
    guard->tcp_keys = tcp_keys;
    forget_tokens(guard);
    return KARST_OK;
}

/* ---- Who ---- */

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* Returns a new reference, or NULL. */
static karstd_grant *grant_for(karstd_guard *guard, const void *token, size_t size,
                               karst_problem *problem)
{
    uint8_t hash[crypto_generichash_BYTES];
    crypto_generichash(hash, sizeof hash, token, size, NULL, 0);
    karstd_grant **known = &guard->known[karst_load32(hash) % KARSTD_KNOWN_TOKENS];
    if (!*known || sodium_memcmp((*known)->token_hash, hash, sizeof hash) != 0) {
        karst_claims claims;
        if (karst_token_verify(token, size, &guard->token_keys, guard->config->audience, now(),
                               &claims, problem) != KARST_OK)
            return NULL;
        karstd_grant *grant = karstd_alloc(sizeof *grant + strlen(claims.worlds) + 1);
        *grant = (karstd_grant){1, .expiry = claims.expiry, .rights = claims.rights};
        memcpy(grant->token_hash, hash, sizeof hash);
        memcpy(grant->signer, claims.signer, sizeof claims.signer);
        memcpy(grant->subject, claims.subject, sizeof claims.subject);
        memcpy(grant->worlds, claims.worlds, strlen(claims.worlds) + 1);
        if (claims.has_limits)
            grant->limits =
                memcpy(karstd_alloc(sizeof claims.limits), &claims.limits, sizeof claims.limits);
        release(*known);
        *known = grant;
    }
    (*known)->references++;
    return *known;
}

static karst_status refuse(const karstd_guard *guard, const karst_problem *problem)
{
    karstd_count(guard->metrics, KARSTD_DENIED, 1);
    return problem->status;
}

static karst_status want_token(const karstd_guard *guard, karst_problem *problem)
{
    karst_fail(problem, KARST_ERR_UNAUTHORIZED, "this needs a token");
    return refuse(guard, problem);
}

karst_status karstd_guard_identify(karstd_guard *guard, const void *token, size_t size,
                                   karstd_account *address, karstd_caller *caller,
                                   karst_problem *problem)
{
    if (guard->token_keys.count == 0)
        return KARST_OK;
    if (size == 0 && !guard->config->public_worlds[0])
        return want_token(guard, problem);
    if (size == 0) {
        caller->account = karstd_account_retain(address);
        return KARST_OK;
    }
    caller->grant = grant_for(guard, token, size, problem);
    if (!caller->grant || karstd_guard_review(guard, caller, problem) != KARST_OK) {
        karstd_caller_free(caller);
        return refuse(guard, problem);
    }
    caller->subject = caller->grant->subject;
    caller->limits = caller->grant->limits;
    if (caller->grant->rights != KARST_MAY_ADMIN)
        caller->account = karstd_account_open(guard->accounts, 's', caller->grant->subject);
    return KARST_OK;
}

void karstd_caller_free(karstd_caller *caller)
{
    release(caller->grant);
    karstd_account_release(caller->account);
    *caller = (karstd_caller){0};
}

karst_status karstd_guard_review(const karstd_guard *guard, const karstd_caller *caller,
                                 karst_problem *problem)
{
    const karstd_grant *grant = caller->grant;
    if (!grant)
        return KARST_OK;
    if (now() >= grant->expiry)
        return karst_fail(problem, KARST_ERR_UNAUTHORIZED, "the token has expired");
    for (size_t i = 0; i < guard->token_keys.count; i++) {
        if (memcmp(guard->token_keys.keys[i], grant->signer, KARST_KEY_SIZE) == 0)
            return KARST_OK;
    }
    return karst_fail(problem, KARST_ERR_UNAUTHORIZED, "the token's key was withdrawn");
}

/* ---- Whether ---- */

static bool has_right(const karstd_grant *grant, karst_rights right)
{
    return (grant->rights & right) == right;
}

bool karstd_guard_allows(const karstd_guard *guard, const karstd_caller *caller, karst_rights right,
                         const char *world)
{
    const karstd_grant *grant = caller->grant;
    if (guard->token_keys.count == 0 || right == KARST_NO_RIGHT)
        return true;
    /* No client needs this draft, and its name does not say whose content it holds. So it takes the
     * pattern that covers every world. */
    if (world && karst_draft_kind_of(world) == KARST_DRAFT_REMAKE)
        world = "*";
    if (grant && has_right(grant, right) && (!world || karst_list_has(grant->worlds, world)))
        return true;
    return right == KARST_MAY_READ && world && karst_list_has(guard->config->public_worlds, world);
}

karst_status karstd_guard_permit(const karstd_guard *guard, const karstd_caller *caller,
                                 karst_rights right, const char *world, karst_problem *problem)
{
    if (karstd_guard_allows(guard, caller, right, world))
        return world ? karstd_account_check(caller->account, KARSTD_WORK, problem) : KARST_OK;
    if (!caller->grant)
        return want_token(guard, problem);
    if (has_right(caller->grant, right))
        karst_fail(problem, KARST_ERR_FORBIDDEN, "the token does not name the world '%.64s'",
                   world);
    else
        karst_fail(problem, KARST_ERR_FORBIDDEN, "this needs a token with the right '%s'",
                   karst_right_name(right));
    return refuse(guard, problem);
}

/* ---- The interface that sessions use. It is the guard's first field. ---- */

static karst_status identify(karstd_access *access, const void *token, size_t size,
                             karstd_account *address, karstd_caller *caller, karst_problem *problem)
{
    return karstd_guard_identify((karstd_guard *)access, token, size, address, caller, problem);
}

static karst_status review(const karstd_access *access, const karstd_caller *caller,
                           karst_problem *problem)
{
    return karstd_guard_review((const karstd_guard *)access, caller, problem);
}

static bool allows(const karstd_access *access, const karstd_caller *caller, karst_rights right,
                   const char *world)
{
    return karstd_guard_allows((const karstd_guard *)access, caller, right, world);
}

static karst_status permit(const karstd_access *access, const karstd_caller *caller,
                           karst_rights right, const char *world, karst_problem *problem)
{
    return karstd_guard_permit((const karstd_guard *)access, caller, right, world, problem);
}

void karstd_guard_init(karstd_guard *guard, const karstd_config *config, karstd_metrics *metrics,
                       karstd_accounts *accounts)
{
    *guard = (karstd_guard){{identify, review, allows, permit, karstd_caller_free},
                            config,
                            metrics,
                            .accounts = accounts};
}
