#include "base/table.h"

#include <stdlib.h>
#include <string.h>

enum {
    FIRST_BUCKET_COUNT = 16
};

static uint64_t hash_of(const karstd_table *table, const void *key)
{
    uint64_t hash;
    crypto_shorthash((uint8_t *)&hash, key, table->key_size, table->secret);
    return hash;
}

static karstd_entry *first_in(const karstd_table *table, uint64_t hash)
{
    return table->buckets ? table->buckets[hash & table->mask] : table->only_bucket;
}

static karstd_entry **bucket_of(karstd_table *table, uint64_t hash)
{
    return table->buckets ? &table->buckets[hash & table->mask] : &table->only_bucket;
}

static void chain(karstd_table *table, karstd_entry *entry)
{
    karstd_entry **bucket = bucket_of(table, entry->hash);
    entry->next = *bucket;
    *bucket = entry;
}

static void grow(karstd_table *table)
{
    size_t bucket_count = table->buckets ? 2 * (table->mask + 1) : FIRST_BUCKET_COUNT;
    karstd_entry **buckets = calloc(bucket_count, sizeof(karstd_entry *));
    if (!buckets)
        return;
    karstd_table old = *table;
    table->buckets = buckets;
    table->mask = bucket_count - 1;
    for (size_t i = 0; i <= old.mask; i++) {
        for (karstd_entry *entry = first_in(&old, i), *next; entry; entry = next) {
            next = entry->next;
            chain(table, entry);
        }
    }
    free((void *)old.buckets);
}

void karstd_table_init(karstd_table *table, size_t key_size)
{
    *table = (karstd_table){.key_size = key_size};
    crypto_shorthash_keygen(table->secret);
}

void karstd_table_free(karstd_table *table)
{
    free((void *)table->buckets);
    table->buckets = NULL;
    table->only_bucket = NULL;
    table->count = table->mask = 0;
}

karstd_entry *karstd_table_find(const karstd_table *table, const void *key)
{
    if (table->count == 0)
        return NULL;
    uint64_t hash = hash_of(table, key);
    karstd_entry *entry = first_in(table, hash);
    while (entry && (entry->hash != hash ||
                     memcmp((char *)entry + table->key_offset, key, table->key_size) != 0))
        entry = entry->next;
    return entry;
}

void karstd_table_add(karstd_table *table, karstd_entry *entry, const void *key)
{
    if (table->count++ > table->mask)
        grow(table);
    table->key_offset = (const char *)key - (char *)entry;
    entry->hash = hash_of(table, key);
    chain(table, entry);
}

void karstd_table_remove(karstd_table *table, karstd_entry *entry)
{
    karstd_entry **at = bucket_of(table, entry->hash);
    while (*at != entry)
        at = &(*at)->next;
    *at = entry->next;
    table->count--;
}

karstd_entry *karstd_table_next(const karstd_table *table, const karstd_entry *entry)
{
    karstd_entry *next = entry ? entry->next : NULL;
    for (size_t i = entry ? (size_t)(entry->hash & table->mask) + 1 : 0; !next && i <= table->mask;
         i++)
        next = first_in(table, i);
    return next;
}
