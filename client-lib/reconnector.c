#include "client-lib/reconnector.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "client-lib/def.h"
#include "client-lib/system.h"
#include "client-lib/transport.h"

enum {
    BACKOFF_MIN_MS = 50,
    BACKOFF_MAX_MS = 5000
};

static bool own_text(const char **text)
{
    return !*text || (*text = strdup(*text)) != NULL;
}

karst_status karst_reconnector_init(karst_reconnector *reconnector, const karst_client_def *def,
                                    karst_problem *problem)
{
    karst_client_def copy;
    *reconnector = (karst_reconnector){0};
    if (karst_def_read(def, &copy, sizeof copy, problem) != KARST_OK)
        return problem->status;
    copy.size = sizeof copy;
    bool owned = own_text(&copy.address);
    owned = own_text(&copy.name) && owned;
    owned = own_text(&copy.token) && owned;
    owned = own_text(&copy.server_key) && owned;
    reconnector->def = copy;
    if (copy.local)
        karst_methods_of(copy.local)->retain(copy.local);
    return owned ? KARST_OK : karst_fail(problem, KARST_ERR_NO_MEMORY, "no memory for a client");
}

void karst_reconnector_free(karst_reconnector *reconnector)
{
    karst_client_free(reconnector->client);
    free((void *)reconnector->def.address);
    free((void *)reconnector->def.name);
    free((void *)reconnector->def.token);
    free((void *)reconnector->def.server_key);
    if (reconnector->def.local)
        karst_methods_of(reconnector->def.local)->release(reconnector->def.local);
}

karst_status karst_reconnector_set_token(karst_reconnector *reconnector, const char *token)
{
    if (!own_text(&token))
        return KARST_ERR_NO_MEMORY;
    free((void *)reconnector->def.token);
    reconnector->def.token = token;
    reconnector->next_try = 0;
    return KARST_OK;
}

void karst_reconnector_succeed(karst_reconnector *reconnector)
{
    if (!reconnector->working_since)
        reconnector->working_since = karst_system_now();
}

void karst_reconnector_disconnect(karst_reconnector *reconnector)
{
    if (reconnector->working_since &&
        karst_system_now() - reconnector->working_since >= reconnector->backoff_ms)
        reconnector->backoff_ms = 0;
    reconnector->working_since = 0;
    karst_client_free(reconnector->client);
    reconnector->client = NULL;
    uint32_t backoff = reconnector->backoff_ms ? 2 * reconnector->backoff_ms : BACKOFF_MIN_MS;
    reconnector->backoff_ms = backoff < BACKOFF_MAX_MS ? backoff : BACKOFF_MAX_MS;
    /* The time is random, so that the clients of a restarted server do not all return at once. */
    reconnector->next_try = karst_system_now() + reconnector->backoff_ms / 2 +
                            randombytes_uniform(reconnector->backoff_ms / 2);
}

bool karst_reconnector_try(karst_reconnector *reconnector, uint32_t timeout_ms)
{
    uint64_t now = karst_system_now(),
             left = reconnector->next_try > now ? reconnector->next_try - now : 0;
    if (left > 0 && timeout_ms > 0)
        karst_system_sleep(left < timeout_ms ? (uint32_t)left : timeout_ms);
    if (left > timeout_ms)
        return false;
    if (karst_client_new(&reconnector->def, &reconnector->client) != KARST_OK)
        karst_reconnector_disconnect(reconnector);
    return reconnector->client != NULL;
}
