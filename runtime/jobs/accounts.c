#include "runtime/jobs/accounts.h"

#include <string.h>

#include "base/process.h"

#define MINUTE 60e9
#define LONGEST_DEBT (5 * MINUTE)

void karstd_accounts_init(karstd_accounts *accounts, karstd_env *env)
{
    *accounts = (karstd_accounts){env};
    karstd_table_init(&accounts->by_key, KARST_HASH_SIZE);
    karstd_link_init(&accounts->unused);
}

static void forget_paid(karstd_accounts *accounts, uint64_t now)
{
    while (!karstd_link_alone(&accounts->unused)) {
        karstd_account *oldest = KARSTD_OWNER(accounts->unused.next, karstd_account, in_unused);
        if (oldest->paid_at[KARSTD_WORK] > now || oldest->paid_at[KARSTD_VOLUME] > now)
            return;
        karstd_list_pop(&accounts->unused);
        karstd_table_remove(&accounts->by_key, &oldest->by_key);
        free(oldest);
    }
}

void karstd_accounts_free(karstd_accounts *accounts)
{
    forget_paid(accounts, UINT64_MAX);
    karstd_table_free(&accounts->by_key);
    accounts->is_closed = true;
}

karstd_account *karstd_account_open(karstd_accounts *accounts, char kind, const char *name)
{
    uint8_t key[KARST_HASH_SIZE];
    karst_hash(name, strlen(name), key);
    key[0] = (uint8_t)kind;
    karstd_entry *found = karstd_table_find(&accounts->by_key, key);
    if (found)
        return karstd_account_retain(KARSTD_OWNER(found, karstd_account, by_key));
    forget_paid(accounts, uv_hrtime());
    karstd_account *account = karstd_alloc(sizeof *account);
    account->owner = accounts;
    memcpy(account->key, key, sizeof key);
    karstd_table_add(&accounts->by_key, &account->by_key, account->key);
    karstd_link_init(&account->in_unused);
    karstd_client_init(&account->client);
    account->client.account = account;
    return karstd_account_retain(account);
}

karstd_account *karstd_account_retain(karstd_account *account)
{
    if (account && account->references++ == 0)
        karstd_link_remove(&account->in_unused);
    return account;
}

/* Accounts that owe nothing go to the front of the unused list, so that a debtor before them does
 * not delay their freeing. */
void karstd_account_release(karstd_account *account)
{
    if (!account || --account->references > 0)
        return;
    if (account->owner->is_closed) {
        free(account);
        return;
    }
    bool was_charged = account->paid_at[KARSTD_WORK] || account->paid_at[KARSTD_VOLUME];
    (was_charged ? karstd_list_append : karstd_list_prepend)(&account->owner->unused,
                                                             &account->in_unused);
}

void karstd_account_charge(karstd_account *account, karstd_budget budget, uint64_t amount)
{
    if (!account)
        return;
    const karstd_settings *settings = &account->owner->env->settings;
    double allowance =
        budget == KARSTD_WORK ? settings->client_work_ms * 1e6 : settings->client_edit_volume;
    uint64_t now = uv_hrtime(), *paid_at = &account->paid_at[budget];
    double debt =
        (double)(*paid_at > now ? *paid_at - now : 0) + (double)amount / allowance * MINUTE;
    *paid_at = now + (uint64_t)(debt < LONGEST_DEBT ? debt : LONGEST_DEBT);
}

bool karstd_account_is_heavy(const karstd_account *account)
{
    return account && account->paid_at[KARSTD_WORK] > uv_hrtime() + (uint64_t)(MINUTE / 10);
}

karst_status karstd_account_check(const karstd_account *account, karstd_budget budget,
                                  karst_problem *problem)
{
    if (!account || account->paid_at[budget] < uv_hrtime() + (uint64_t)MINUTE)
        return KARST_OK;
    const karstd_settings *settings = &account->owner->env->settings;
    karstd_count(&account->owner->env->metrics, KARSTD_THROTTLED, 1);
    if (budget == KARSTD_WORK)
        return karst_fail(problem, KARST_ERR_LIMIT,
                          "this client has had its %u ms of work a minute (client_work_ms)",
                          settings->client_work_ms);
    return karst_fail(problem, KARST_ERR_LIMIT,
                      "this client has edited its %u voxels a minute (client_edit_volume)",
                      settings->client_edit_volume);
}
