#include "base/table.h"

#include <string.h>

#include "base/bytes.h"
#include "base/process.h"

enum {
    FIRST_BUCKET_COUNT = 16
};

static uint64_t hash_of(const karstd_table *table, const void *key)
{
    uint8_t hash[crypto_shorthash_BYTES];
    crypto_shorthash(hash, key, table->key_size, table->secret);
    return karst_load64(hash);
}

static karstd_entry **bucket_of(const karstd_table *table, uint64_t hash)
{
    return &table->buckets[hash & (table->bucket_count - 1)];
}

static void chain(karstd_table *table, karstd_entry *node)
{
    karstd_entry **bucket = bucket_of(table, node->hash);
    node->next = *bucket;
    *bucket = node;
}

static void resize(karstd_table *table, size_t bucket_count)
{
    karstd_entry **old = table->buckets;
    size_t old_count = table->bucket_count;
    table->buckets = karstd_alloc(bucket_count * sizeof(karstd_entry *));
    table->bucket_count = bucket_count;
    for (size_t i = 0; i < old_count; i++) {
        for (karstd_entry *node = old[i], *next; node; node = next) {
            next = node->next;
            chain(table, node);
        }
    }
    free(old);
}

void karstd_table_init(karstd_table *table, size_t key_size)
{
    *table = (karstd_table){.key_size = key_size};
    crypto_shorthash_keygen(table->secret);
    resize(table, FIRST_BUCKET_COUNT);
}

void karstd_table_free(karstd_table *table)
{
    free(table->buckets);
}

karstd_entry *karstd_table_find(const karstd_table *table, const void *key)
{
    uint64_t hash = hash_of(table, key);
    karstd_entry *node = *bucket_of(table, hash);
    while (node && (node->hash != hash || memcmp(node->key, key, table->key_size) != 0))
        node = node->next;
    return node;
}

void karstd_table_add(karstd_table *table, karstd_entry *node, const void *key)
{
    if (table->count++ == table->bucket_count)
        resize(table, table->bucket_count * 2);
    node->key = key;
    node->hash = hash_of(table, key);
    chain(table, node);
}

void karstd_table_remove(karstd_table *table, karstd_entry *node)
{
    karstd_entry **at = bucket_of(table, node->hash);
    while (*at != node)
        at = &(*at)->next;
    *at = node->next;
    table->count--;
}
