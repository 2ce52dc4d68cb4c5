/* What is counted for one client, or one address, across its connections. Loop thread only. */
#ifndef KARST_RUNTIME_JOBS_ACCOUNTS_H
#define KARST_RUNTIME_JOBS_ACCOUNTS_H

#include "base/hash.h"
#include "base/table.h"
#include "runtime/env/env.h"
#include "runtime/jobs/scheduler.h"

typedef enum karstd_budget {
    KARSTD_WORK,   /* In nanoseconds. */
    KARSTD_VOLUME, /* Of edits, in voxels. */
    KARSTD_BUDGETS
} karstd_budget;

typedef struct karstd_accounts {
    karstd_env *env;
    bool is_closed;
    karstd_table by_key;
    karstd_link unused; /* Kept while they owe, or reconnecting would be a way to start afresh. */
} karstd_accounts;

typedef struct karstd_account {
    karstd_accounts *owner;
    uint8_t key[KARST_HASH_SIZE];
    karstd_entry by_key;
    karstd_link in_unused;
    size_t references, connections;
    uint64_t paid_at[KARSTD_BUDGETS]; /* By uv_hrtime: when each will be whole again. */
    uint64_t turn_nanoseconds;        /* Of the loop, since it last gave way to the others. */
    karstd_client client;             /* So that more connections do not give more turns. */
} karstd_account;

void karstd_accounts_init(karstd_accounts *accounts, karstd_env *env);

/* An account that is still retained stays valid, and is freed by its last release. */
void karstd_accounts_free(karstd_accounts *accounts);

/* A new reference. Accounts of different kinds are apart, whatever their names. */
karstd_account *karstd_account_open(karstd_accounts *accounts, char kind, const char *name);

/* For all of these NULL is fine, and stands for a client without budgets. */
karstd_account *karstd_account_retain(karstd_account *account);
void karstd_account_release(karstd_account *account);
void karstd_account_charge(karstd_account *account, karstd_budget budget, uint64_t amount);

/* Whether it owes more work than a tenth of a minute's allowance, which a cold join does not. */
bool karstd_account_is_heavy(const karstd_account *account);

/* KARST_ERR_LIMIT while a whole minute's allowance is spent. It comes back evenly. */
karst_status karstd_account_check(const karstd_account *account, karstd_budget budget,
                                  karst_problem *problem);

#endif
