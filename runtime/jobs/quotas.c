#include "runtime/jobs/quotas.h"

enum {
    SMALL_BYTES = 64 << 10 /* A connection that holds no more is never held back. */
};

static size_t server_cap(const karstd_quotas *quotas)
{
    return (size_t)quotas->env->settings.reply_memory_mb << 20;
}

static size_t connection_cap(const karstd_quotas *quotas)
{
    return (size_t)quotas->env->settings.connection_memory_mb << 20;
}

/* Pinned revisions may have a quarter. Past that their own requests fail, and evict no one else. */
static size_t pinned_cap(const karstd_quotas *quotas)
{
    return server_cap(quotas) / 4;
}

static size_t in_use(const karstd_quotas *quotas)
{
    size_t pinned = atomic_load_explicit(quotas->pinned, memory_order_relaxed);
    return quotas->bytes + quotas->reserved +
           (pinned < pinned_cap(quotas) ? pinned : pinned_cap(quotas));
}

static void leave(karstd_quota *quota)
{
    quota->owner->bytes -= quota->bytes;
    quota->is_evicted = true;
    karstd_link_remove(&quota->link);
}

static void keep_within_cap(karstd_quotas *quotas)
{
    while (quotas->bytes > 0 && in_use(quotas) > server_cap(quotas)) {
        karstd_quota *largest = KARSTD_OWNER(quotas->all.next, karstd_quota, link);
        KARSTD_EACH (karstd_quota, each, &quotas->all, link)
            largest = each->bytes > largest->bytes ? each : largest;
        leave(largest);
        karstd_count(&quotas->env->metrics, KARSTD_CONNECTIONS_EVICTED, 1);
        largest->wake(largest->context);
    }
    karstd_gauge(&quotas->env->metrics, KARSTD_REPLY_BYTES, quotas->bytes + quotas->reserved);
}

void karstd_quotas_init(karstd_quotas *quotas, karstd_env *env, const _Atomic size_t *pinned)
{
    *quotas = (karstd_quotas){env, pinned};
    karstd_link_init(&quotas->all);
}

void karstd_quotas_reserve(karstd_quotas *quotas, ptrdiff_t bytes)
{
    quotas->reserved += (size_t)bytes;
    keep_within_cap(quotas);
}

void karstd_quota_init(karstd_quota *quota, karstd_quotas *quotas, void (*wake)(void *context),
                       void *context)
{
    *quota = (karstd_quota){quotas, .wake = wake, .context = context};
    karstd_list_append(&quotas->all, &quota->link);
}

void karstd_quota_free(karstd_quota *quota)
{
    if (!quota->is_evicted)
        leave(quota);
    keep_within_cap(quota->owner);
}

void karstd_quota_charge(karstd_quota *quota, size_t *charged, size_t bytes)
{
    size_t before = *charged;
    *charged = bytes;
    if (!quota || quota->is_evicted || bytes == before)
        return;
    quota->bytes = quota->bytes - before + bytes;
    quota->owner->bytes = quota->owner->bytes - before + bytes;
    keep_within_cap(quota->owner);
}

bool karstd_quota_has_room(const karstd_quota *quota)
{
    return !quota || quota->bytes <= SMALL_BYTES ||
           (quota->bytes < connection_cap(quota->owner) / 2 &&
            in_use(quota->owner) < server_cap(quota->owner) / 2);
}

karst_status karstd_quota_check(const karstd_quota *quota, karst_problem *problem)
{
    if (!quota || !quota->is_evicted)
        return KARST_OK;
    return karst_fail(problem, KARST_ERR_LIMIT,
                      "the server's %u MiB for replies are in use, and this connection held the "
                      "most of them (reply_memory_mb)",
                      quota->owner->env->settings.reply_memory_mb);
}

karst_status karstd_quota_check_pinned(const karstd_quota *quota, size_t bytes,
                                       karst_problem *problem)
{
    if (!quota || bytes == 0)
        return KARST_OK;
    bool is_own = quota->bytes + bytes > connection_cap(quota->owner);
    if (!is_own && *quota->owner->pinned <= pinned_cap(quota->owner))
        return KARST_OK;
    return karst_fail(problem, KARST_ERR_LIMIT,
                      "the world has changed so much meanwhile that this request's revision does "
                      "not fit in memory (%s); ask for less at a time",
                      is_own ? "connection_memory_mb" : "reply_memory_mb");
}
