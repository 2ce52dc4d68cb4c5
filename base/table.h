/* This hash table's entries and keys live inside its members, which their owner frees. Keys are
 * compared as bytes. Nothing can fail: without memory to grow, its chains get longer. */
#ifndef KARST_BASE_TABLE_H
#define KARST_BASE_TABLE_H

#include <sodium.h>
#include <stddef.h>

typedef struct karstd_entry {
    struct karstd_entry *next;
    uint64_t hash;
} karstd_entry;

/* A table of which only `key_size` is set is empty, and its order is the same in every run. */
typedef struct karstd_table {
    size_t key_size, count;
    ptrdiff_t key_offset;                 /* A member's key lies this many bytes after its entry. */
    karstd_entry **buckets, *only_bucket; /* The second serves while the first is NULL. */
    size_t mask;                          /* This is one less than the number of buckets. */
    uint8_t secret[crypto_shorthash_KEYBYTES];
} karstd_table;

/* Starts an empty table with a random secret, so that clients cannot choose keys that collide. */
void karstd_table_init(karstd_table *table, size_t key_size);

/* Forgets every member. The table is then empty, and may be used again. */
void karstd_table_free(karstd_table *table);

/* Returns NULL if no member has the key. */
karstd_entry *karstd_table_find(const karstd_table *table, const void *key);

/* `entry` and `key` are fields of one member, and all members have the same type. No other member
 * may have that key. */
void karstd_table_add(karstd_table *table, karstd_entry *entry, const void *key);

void karstd_table_remove(karstd_table *table, karstd_entry *entry);

/* Returns the entry that follows `entry`, or the first for NULL. It returns NULL after the last. */
karstd_entry *karstd_table_next(const karstd_table *table, const karstd_entry *entry);

#endif
