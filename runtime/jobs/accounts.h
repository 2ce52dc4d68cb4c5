/* An account counts what one client, or one address, has used across all of its connections. Only
 * the loop's thread may use one. */
#ifndef KARST_RUNTIME_JOBS_ACCOUNTS_H
#define KARST_RUNTIME_JOBS_ACCOUNTS_H

#include "base/hash.h"
#include "base/table.h"
#include "runtime/env/env.h"
#include "runtime/jobs/scheduler.h"

typedef enum karstd_budget {
    KARSTD_WORK,   /* Work is counted in nanoseconds. */
    KARSTD_VOLUME, /* Edits are counted in voxels. */
    KARSTD_BUDGETS
} karstd_budget;

typedef struct karstd_accounts {
    karstd_env *env;
    bool is_closed;
    karstd_table by_key;
    /* Unused accounts stay here while they owe, or a client could clear its debt by
     * reconnecting. */
    karstd_link unused;
} karstd_accounts;

typedef struct karstd_account {
    karstd_accounts *owner;
    uint8_t key[KARST_HASH_SIZE];
    karstd_entry by_key;
    karstd_link in_unused;
    size_t references, connections;
    uint64_t paid_at[KARSTD_BUDGETS]; /* Each budget will be whole again at this uv_hrtime. */
    uint64_t turn_nanoseconds;        /* It has had this much of the loop since it last gave way. */
    /* Its connections share this, so that more of them do not get more turns. */
    karstd_client client;
} karstd_account;

void karstd_accounts_init(karstd_accounts *accounts, karstd_env *env);

/* An account that is still retained stays valid, and is freed by its last release. */
void karstd_accounts_free(karstd_accounts *accounts);

/* Returns a new reference. Accounts of different kinds are separate, whatever their names. */
karstd_account *karstd_account_open(karstd_accounts *accounts, char kind, const char *name);

/* The functions from here on take NULL too, which stands for a client without budgets. */
karstd_account *karstd_account_retain(karstd_account *account);
void karstd_account_release(karstd_account *account);
void karstd_account_charge(karstd_account *account, karstd_budget budget, uint64_t amount);

/* Tells whether the account owes more than a tenth of a minute's allowance of work. A player who
 * joins with cold caches does not. */
bool karstd_account_is_heavy(const karstd_account *account);

/* Fails with KARST_ERR_LIMIT while a whole minute's allowance is spent. A budget refills evenly. */
karst_status karstd_account_check(const karstd_account *account, karstd_budget budget,
                                  karst_problem *problem);

#endif
