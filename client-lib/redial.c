#include "client-lib/redial.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "client-lib/def.h"
#include "client-lib/system.h"
#include "client-lib/transport.h"

enum {
    PAUSE_MIN_MS = 50,
    PAUSE_MAX_MS = 5000
};

static bool own_text(const char **text)
{
    return !*text || (*text = strdup(*text)) != NULL;
}

karst_status karst_redial_init(karst_redial *redial, const karst_client_def *def,
                               karst_problem *problem)
{
    karst_client_def copy;
    *redial = (karst_redial){0};
    if (karst_def_read(def, &copy, sizeof copy, problem) != KARST_OK)
        return problem->status;
    copy.size = sizeof copy;
    bool owned = own_text(&copy.address);
    owned = own_text(&copy.name) && owned;
    owned = own_text(&copy.token) && owned;
    owned = own_text(&copy.server_key) && owned;
    redial->def = copy;
    if (copy.local)
        karst_methods_of(copy.local)->retain(copy.local);
    return owned ? KARST_OK : karst_fail(problem, KARST_ERR_NO_MEMORY, "no memory for a client");
}

void karst_redial_free(karst_redial *redial)
{
    karst_client_free(redial->client);
    free((void *)redial->def.address);
    free((void *)redial->def.name);
    free((void *)redial->def.token);
    free((void *)redial->def.server_key);
    if (redial->def.local)
        karst_methods_of(redial->def.local)->release(redial->def.local);
}

karst_status karst_redial_set_token(karst_redial *redial, const char *token)
{
    if (!own_text(&token))
        return KARST_ERR_NO_MEMORY;
    free((void *)redial->def.token);
    redial->def.token = token;
    redial->next_try = 0;
    return KARST_OK;
}

void karst_redial_succeed(karst_redial *redial)
{
    if (!redial->working_since)
        redial->working_since = karst_system_now();
}

void karst_redial_hang_up(karst_redial *redial)
{
    if (redial->working_since && karst_system_now() - redial->working_since >= redial->pause_ms)
        redial->pause_ms = 0;
    redial->working_since = 0;
    karst_client_free(redial->client);
    redial->client = NULL;
    uint32_t pause = redial->pause_ms ? 2 * redial->pause_ms : PAUSE_MIN_MS;
    redial->pause_ms = pause < PAUSE_MAX_MS ? pause : PAUSE_MAX_MS;
    /* By chance, so that the clients of a restarted server do not all return at once. */
    redial->next_try =
        karst_system_now() + redial->pause_ms / 2 + randombytes_uniform(redial->pause_ms / 2);
}

bool karst_redial_try(karst_redial *redial, uint32_t timeout_ms)
{
    uint64_t now = karst_system_now(), left = redial->next_try > now ? redial->next_try - now : 0;
    if (left > 0 && timeout_ms > 0)
        karst_system_sleep(left < timeout_ms ? (uint32_t)left : timeout_ms);
    if (left > timeout_ms)
        return false;
    if (karst_client_new(&redial->def, &redial->client) != KARST_OK)
        karst_redial_hang_up(redial);
    return redial->client != NULL;
}
