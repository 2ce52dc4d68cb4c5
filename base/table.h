/* A hash table whose nodes and keys live inside its members. Keys are compared as bytes. */
#ifndef KARST_BASE_TABLE_H
#define KARST_BASE_TABLE_H

#include <sodium.h>

typedef struct karstd_entry {
    struct karstd_entry *next;
    const void *key;
    uint64_t hash;
} karstd_entry;

typedef struct karstd_table {
    karstd_entry **buckets;
    size_t bucket_count, count, key_size;
    /* Random, since clients choose the keys and could otherwise make them collide. */
    uint8_t secret[crypto_shorthash_KEYBYTES];
} karstd_table;

void karstd_table_init(karstd_table *table, size_t key_size);

/* The members stay their owner's to free. */
void karstd_table_free(karstd_table *table);

karstd_entry *karstd_table_find(const karstd_table *table, const void *key);

/* `key` is not in the table yet, and lasts as long as the node is. */
void karstd_table_add(karstd_table *table, karstd_entry *node, const void *key);

void karstd_table_remove(karstd_table *table, karstd_entry *node);

#endif
